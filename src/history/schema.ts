// The store's format. A released step never changes: a new format is a new step, which keeps all that is stored.

/** SQLite's application_id: "seat". */
export const applicationId = 0x73656174;

/** Step N turns format N into format N + 1, and the file's user_version is its format. */
export const migrations: readonly string[] = [
  `CREATE TABLE tests (
     key INTEGER PRIMARY KEY, -- counts from 0, with no gaps
     id TEXT NOT NULL UNIQUE,
     path TEXT,
     duration_ms REAL,
     described_at INTEGER NOT NULL, -- the time of the latest run that came with this path or duration
     listed_flaky INTEGER NOT NULL
   );
   CREATE TABLE runs (
     time INTEGER NOT NULL,
     id TEXT NOT NULL,
     commit_id TEXT,
     dirty INTEGER NOT NULL,
     files TEXT, -- JSON: [{path, additions, deletions}]
     failed TEXT NOT NULL, -- JSON: [key]
     flaky TEXT NOT NULL, -- JSON: [key]
     parts TEXT NOT NULL, -- JSON: {key: [name]}
     ran BLOB, -- keys, as little-endian uint32
     timed BLOB, -- likewise
     durations BLOB, -- milliseconds for each of timed, as little-endian float32
     PRIMARY KEY (time, id)
   );
   CREATE TABLE commits (id TEXT PRIMARY KEY, time INTEGER NOT NULL, files TEXT NOT NULL);
   CREATE TABLE deps (id TEXT PRIMARY KEY, uses TEXT NOT NULL);
   CREATE TABLE sources (name TEXT PRIMARY KEY) WITHOUT ROWID;`,
  `CREATE TABLE coverage (
     time INTEGER NOT NULL,
     id TEXT NOT NULL,
     data TEXT NOT NULL, -- JSON: see record/case-coverage.ts
     PRIMARY KEY (time, id)
   );`,
];
