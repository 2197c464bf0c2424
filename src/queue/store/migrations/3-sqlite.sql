-- The names of the limit whose place a running job holds, and of the circuit that it probes.
ALTER TABLE retry_jobs ADD COLUMN place TEXT;
ALTER TABLE retry_jobs ADD COLUMN probe TEXT;
ALTER TABLE retry_workers ADD COLUMN serves TEXT;
ALTER TABLE retry_workers ADD COLUMN held TEXT;
CREATE TABLE retry_gates (name TEXT PRIMARY KEY, records TEXT NOT NULL);
CREATE TABLE retry_definitions (name TEXT PRIMARY KEY, command BLOB NOT NULL, body BLOB NOT NULL);
CREATE TABLE retry_inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, payload TEXT, job_key TEXT,
    CONSTRAINT name_is_text CHECK (typeof(name) = 'text'),
    CONSTRAINT name_is_1_to_255_bytes CHECK (length(CAST(name AS BLOB)) BETWEEN 1 AND 255),
    CONSTRAINT job_key_is_at_most_255_bytes CHECK (length(CAST(job_key AS BLOB)) <= 255),
    CONSTRAINT payload_is_at_most_16_mib CHECK (length(CAST(payload AS BLOB)) <= 16777216)
);
CREATE INDEX retry_inbox_name ON retry_inbox (name);
CREATE TABLE retry_search (job INTEGER PRIMARY KEY, words BLOB NOT NULL);
-- Jobs that were pruned soon after they failed or were cancelled, for `wait` to find.
CREATE TABLE retry_pruned (job INTEGER PRIMARY KEY, state TEXT NOT NULL, ended_at INTEGER NOT NULL);
