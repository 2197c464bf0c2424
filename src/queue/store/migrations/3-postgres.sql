-- The names of the limit whose place a running job holds, and of the circuit that it probes.
ALTER TABLE retry_jobs ADD COLUMN place TEXT COLLATE "C";
ALTER TABLE retry_jobs ADD COLUMN probe TEXT COLLATE "C";
ALTER TABLE retry_workers ADD COLUMN serves TEXT;
ALTER TABLE retry_workers ADD COLUMN held TEXT;
CREATE TABLE retry_gates (name TEXT COLLATE "C" PRIMARY KEY, records TEXT NOT NULL);
CREATE TABLE retry_definitions (name TEXT COLLATE "C" PRIMARY KEY, command BYTEA NOT NULL, body BYTEA NOT NULL);
CREATE TABLE retry_inbox (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name TEXT COLLATE "C" NOT NULL, payload TEXT, job_key TEXT,
    CONSTRAINT name_is_1_to_255_bytes CHECK (octet_length(convert_to(name, 'UTF8')) BETWEEN 1 AND 255),
    CONSTRAINT job_key_is_at_most_255_bytes CHECK (octet_length(convert_to(job_key, 'UTF8')) <= 255),
    CONSTRAINT payload_is_at_most_16_mib CHECK (octet_length(convert_to(payload, 'UTF8')) <= 16777216),
    -- Always true. Unlike a trigger it needs no function, so a dump of just the tables keeps it.
    CONSTRAINT wakes_workers CHECK (pg_notify('retry_queue', '')::text = '')
);
CREATE INDEX retry_inbox_name ON retry_inbox (name, id);
CREATE TABLE retry_search (job BIGINT PRIMARY KEY, words BYTEA NOT NULL);
-- Jobs that were pruned soon after they failed or were cancelled, for `wait` to find.
CREATE TABLE retry_pruned (job BIGINT PRIMARY KEY, state TEXT NOT NULL, ended_at BIGINT NOT NULL);
