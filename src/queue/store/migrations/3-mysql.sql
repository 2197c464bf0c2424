-- The names of the limit whose place a running job holds, and of the circuit that it probes.
ALTER TABLE retry_jobs ADD COLUMN place VARBINARY(255);
ALTER TABLE retry_jobs ADD COLUMN probe VARBINARY(255);
ALTER TABLE retry_workers ADD COLUMN serves MEDIUMBLOB;
ALTER TABLE retry_workers ADD COLUMN held MEDIUMBLOB;
CREATE TABLE IF NOT EXISTS retry_gates (name VARBINARY(255) PRIMARY KEY, records MEDIUMBLOB NOT NULL) ENGINE = InnoDB;
CREATE TABLE IF NOT EXISTS retry_definitions (name VARBINARY(255) PRIMARY KEY, command LONGBLOB NOT NULL, body LONGBLOB NOT NULL) ENGINE = InnoDB;
CREATE TABLE IF NOT EXISTS retry_inbox (
    id BIGINT AUTO_INCREMENT PRIMARY KEY, name VARBINARY(256) NOT NULL, payload LONGBLOB, job_key VARBINARY(256),
    CONSTRAINT name_is_1_to_255_bytes CHECK (LENGTH(name) BETWEEN 1 AND 255),
    CONSTRAINT job_key_is_at_most_255_bytes CHECK (LENGTH(job_key) <= 255),
    CONSTRAINT payload_is_at_most_16_mib CHECK (LENGTH(payload) <= 16777216),
    INDEX retry_inbox_name (name)
) ENGINE = InnoDB;
-- MySQL cannot notify, so idle workers watch this number.
CREATE TABLE IF NOT EXISTS retry_changes (id BIGINT PRIMARY KEY, changes BIGINT NOT NULL) ENGINE = InnoDB;
CREATE TABLE IF NOT EXISTS retry_search (job BIGINT PRIMARY KEY, words LONGBLOB NOT NULL) ENGINE = InnoDB;
-- Jobs that were pruned soon after they failed or were cancelled, for `wait` to find.
CREATE TABLE IF NOT EXISTS retry_pruned (job BIGINT PRIMARY KEY, state VARBINARY(16) NOT NULL, ended_at BIGINT NOT NULL) ENGINE = InnoDB;
