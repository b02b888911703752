//! Databases as people have them: names, encodings, roles, TLS, poolers and permissions.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{Cluster, RAW, TestDatabase};
use kb_sol_testkit::feed::Authority;
use kb_sol_testkit::{sample_text, wait_until};
use tempfile::TempDir;

use crate::{BINARY, Ran, command, feed, finish, ingest_sample, piped, run, run_on, text};

/// The id of `nobody`. Root may write anything, so a test that runs as root reads as this user.
const NOBODY: u32 = 65534;
const READ_COMMANDS: [&str; 6] = ["status", "verify", "export", "programs", "sources", "trades"];

fn at(url: &str, args: &[&str]) -> Ran {
    feed(command(url, args), "")
}

fn exported(ran: Ran) -> usize {
    ran.exits(0).out.lines().count()
}

fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn is_root(own_folder: &TempDir) -> bool {
    own_folder.path().metadata().unwrap().uid() == 0
}

/// The folder of a cluster's socket.
pub(crate) fn socket_folder(db: &TestDatabase) -> &str {
    db.url.split_once("host=").unwrap().1.split('&').next().unwrap()
}

fn url_of(db: &TestDatabase, database: &str, user: &str) -> String {
    format!("postgres:///{database}?host={}&user={user}", socket_folder(db))
}

#[test]
fn a_connection_string_becomes_no_file_and_no_message_but_a_path_stays_a_path() {
    let folder = tempfile::tempdir().unwrap();
    let migrate = |database| {
        let mut command = command(database, &["migrate"]);
        command.current_dir(&folder);
        feed(command, "")
    };
    for database in [
        "me:hunter2@127.0.0.1:5432",
        "me:hunter2@localhost",
        "me:hunter2@localhost/kb.db",
        "me:a/hunter2@localhost:5432",
        "me:hunter2@tcp(localhost:3306)/kb",
        "me/hunter2@localhost:1521/kb",
        "//me:hunter2@localhost",
        "pg:me:hunter2@localhost",
        "postgres//me:hunter2@localhost",
        "sqlite://me:hunter2@localhost",
        "jdbc:postgresql://localhost/kb?password=hunter2",
        "Server=localhost;Uid=me;Pwd=hunter2",
        "user = me password = hunter2",
        "localhost/?api-key=hunter2",
        "localhost?token=hunter2",
    ] {
        assert!(!migrate(database).exits(2).says("postgres:// URL").err.contains("hunter2"), "{database}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0, "{database}");
    }
    fs::create_dir(folder.path().join("host=a:b@c")).unwrap();
    for path in ["me@home", "run:1", "backup@10:00", "10:00@home.db", "run=1", "./a:b@c:1", "host=a:b@c/kb"] {
        migrate(path).exits(0);
        assert!(folder.path().join(path).is_file(), "{path}");
    }
}

#[test]
fn a_database_that_is_not_utf8_is_refused_before_anything_is_stored() {
    let cluster = Cluster::start(&[]);
    let db = cluster.database();
    for encoding in ["LATIN1", "SQL_ASCII", "UTF8"] {
        db.execute(&format!(r#"CREATE DATABASE "{encoding}" ENCODING '{encoding}' TEMPLATE template0"#));
        let url = url_of(&db, encoding, "postgres");
        let ran = feed(command(&url, &["ingest", "-"]), &Tx::new(1).logs(&["Program log: 🚀"]).json());
        if encoding == "UTF8" {
            ran.exits(0);
        } else {
            ran.exits(2).says(encoding).says("createdb --encoding=UTF8");
            at(&url, &["export"]).exits(2).says("kb-sol migrate");
        }
    }
}

#[test]
fn a_role_with_a_schema_of_its_own_name_uses_the_tables_in_public() {
    let cluster = Cluster::start(&[]);
    let db = cluster.database();
    let [owner, alice] = ["postgres", "alice"].map(|user| url_of(&db, "postgres", user));
    db.execute("CREATE ROLE alice LOGIN IN ROLE postgres; CREATE SCHEMA AUTHORIZATION alice");
    // Her own application has migrations too.
    db.execute("CREATE TABLE alice.__diesel_schema_migrations (version text)");
    feed(command(&owner, &["ingest", "-"]), &sample_text()).exits(0);

    // She is the first to run a release with one more migration.
    db.execute("DROP TABLE public.kb_sol_wallet_accounts");
    db.execute("DELETE FROM public.__diesel_schema_migrations WHERE version = '0000kbsol0003'");
    feed(command(&alice, &["ingest", "-"]), &Tx::new(1).json()).exits(0);
    assert_eq!(db.count("pg_tables WHERE schemaname = 'alice'"), 1);
    for url in [owner, alice] {
        assert_eq!(exported(at(&url, &["export"])), 37);
        at(&url, &["status"]).exits(0);
    }
}

#[test]
fn postgresql_is_reached_over_tls_only_with_a_certificate_that_can_be_trusted() {
    let (authority, stranger) = (Authority::create(), Authority::create());
    let [certificate, key] = authority.issue("127.0.0.1");
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    // The server's user must own its key.
    set_mode(key.parent().unwrap(), 0o755);
    if key.metadata().unwrap().uid() == 0 {
        std::os::unix::fs::chown(&key, Some(NOBODY), None).unwrap();
    }
    let settings =
        format!("-c ssl=on -c ssl_cert_file={} -c ssl_key_file={}", text(&certificate), text(&key));
    let _cluster = Cluster::start(&[&settings, "-c listen_addresses=127.0.0.1", &format!("-p {port}")]);

    let migrate = |host: &str, roots: &str, system: &Authority| {
        let url = format!(
            "postgres://postgres:hunter2@{host}:{port}/postgres?hostaddr=127.0.0.1&sslrootcert={roots}"
        );
        let mut command = command(&url, &["migrate"]);
        command.env("SSL_CERT_FILE", system.root()).env_remove("SSL_CERT_DIR");
        let ran = feed(command, "");
        assert!(!ran.err.contains("hunter2"));
        ran
    };
    migrate("127.0.0.1", "system", &authority).exits(0);
    migrate("127.0.0.1", &format!("{}&sslmode=verify-full", text(&authority.root())), &stranger).exits(0);
    migrate("127.0.0.1", "system", &stranger).exits(2).says("certificate verify failed");
    migrate("another.test", "system", &authority).exits(2).says("does not match host name");
    migrate("127.0.0.1", "system&sslmode=require", &authority).exits(2).says("weak sslmode");
}

/// PgBouncer in transaction mode, which hands two server connections out in turn.
pub(crate) struct Pooler {
    process: Child,
    pub(crate) url: String,
    _folder: TempDir,
}

impl Pooler {
    pub(crate) fn before(db: &TestDatabase) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (path, settings) = (text(folder.path()), folder.path().join("pgbouncer.ini"));
        let server = format!("[databases]\n* = host={} user=postgres", socket_folder(db));
        let pool = "auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1";
        fs::write(&settings, format!("{server}\n[pgbouncer]\nunix_socket_dir = {path}\n{pool}\n")).unwrap();
        let mut command = Command::new("pgbouncer");
        command.arg("--quiet").arg(&settings).env("PATH", std::env::var("PATH").unwrap() + ":/usr/sbin");
        // It refuses to run as root.
        if is_root(&folder) {
            set_mode(&folder, 0o777);
            command.uid(NOBODY);
        }
        let process = command.spawn().expect("pgbouncer is installed");
        wait_until(|| folder.path().join(".s.PGSQL.6432").exists());
        Self {
            process,
            url: format!("postgres:///postgres?host={path}&port=6432&user=postgres"),
            _folder: folder,
        }
    }
}

impl Drop for Pooler {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

#[test]
fn commands_wait_for_a_busy_pooler_and_leave_nothing_on_its_connections() {
    let cluster = Cluster::start(&["-c log_statement=all", "-c log_line_prefix=%v:"]);
    let (db, mut pooled) = (cluster.database(), TestDatabase::sqlite());
    let pooler = Pooler::before(&db);
    let log = || fs::read_to_string(format!("{}/log", socket_folder(&db))).unwrap();
    let start = log().len();
    pooled.url = pooler.url.clone();
    ingest_sample(&pooled);
    run(&pooled, &["materialize"]).exits(0);
    for child in READ_COMMANDS.map(|name| command(&pooler.url, &[name]).spawn().unwrap()) {
        finish(child).exits(0);
    }

    // The log has each statement after the id of its transaction. diesel's two settings are ones that poolers track.
    let (log, mut transactions) = (log(), std::collections::BTreeSet::new());
    for (id, line) in log[start..].lines().filter_map(|line| line.split_once(":LOG:  ")) {
        let is_statement = line.starts_with("statement") || line.starts_with("execute");
        let Some((kind, statement)) = line.split_once(": ").filter(|_| is_statement) else { continue };
        let statement = statement.to_uppercase().replace("SET LOCAL", "");
        assert!(kind == "statement" || kind == "execute <unnamed>", "{line}");
        assert!(
            !statement.starts_with("SET ") || statement.contains("ZONE") || statement.contains("_ENCODING"),
            "{line}"
        );
        let is_first = transactions.insert(id);
        assert!(!is_first || statement.starts_with("BEGIN") || statement.starts_with("SET "), "{line}");
    }
    assert!(transactions.len() > 20);

    // Others hold both server connections for longer than the store's pool waits for one.
    let mut others = cluster.database();
    let direct = std::mem::replace(&mut others.url, pooler.url.clone());
    let held = [others.holding("SELECT 1"), others.holding("SELECT 1")];
    others.url = direct;
    let child = command(&pooler.url, &["export"]).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(4));
    drop(held);
    assert_eq!(exported(finish(child)), 36);
}

/// Runs the binary as a user who owns nothing, if the tests run as root.
struct Guest(TempDir);

impl Guest {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        set_mode(&folder, 0o755);
        // The build folder may be private. A copy made in this process could not be run while a fork has it open.
        assert!(Command::new("cp").arg(BINARY).arg(folder.path().join("kb-sol")).status().unwrap().success());
        Self(folder)
    }

    fn command(&self, db: &TestDatabase, args: &[&str]) -> Command {
        let mut command = piped(Command::new(self.0.path().join("kb-sol")), &db.url);
        command.args(args).current_dir(&self.0);
        if is_root(&self.0) {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn run(&self, db: &TestDatabase, args: &[&str]) -> Ran {
        feed(self.command(db, args), "")
    }
}

#[test]
fn a_user_who_may_only_read_a_sqlite_file_reads_it_and_leaves_no_files() {
    let (db, guest) = (TestDatabase::sqlite(), Guest::new());
    let folder = Path::new(&db.url).parent().unwrap();
    ingest_sample(&db);
    for (file_mode, folder_mode) in [(0o444, 0o555), (0o666, 0o555), (0o444, 0o777), (0o666, 0o777)] {
        set_mode(&db.url, file_mode);
        set_mode(folder, folder_mode);
        for name in READ_COMMANDS {
            guest.run(&db, &[name]).exits(0);
            assert_eq!(fs::read_dir(folder).unwrap().count(), 1, "{name} with {file_mode:o}");
        }
        assert_eq!(exported(guest.run(&db, &["export"])), 36);
    }
    set_mode(&db.url, 0o444);
    feed(guest.command(&db, &["ingest", "-"]), &Tx::new(1).json()).exits(2).says("readonly database");
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
fn such_a_user_sees_what_a_running_writer_has_committed() {
    let (db, guest) = (TestDatabase::sqlite(), Guest::new());
    let folder = Path::new(&db.url).parent().unwrap();
    ingest_sample(&db);
    // While another connection is open, new rows stay in the -wal file.
    let mut observer = db.observer();
    assert_eq!(observer(RAW).len(), 36);
    run_on(&db, &["ingest", "-"], &Tx::new(1).json()).exits(0);
    assert!(fs::metadata(format!("{}-wal", db.url)).unwrap().len() > 0);
    ["", "-wal", "-shm"].iter().for_each(|suffix| set_mode(format!("{}{suffix}", db.url), 0o444));
    set_mode(folder, 0o755);
    assert_eq!(exported(guest.run(&db, &["export"])), 37);

    // A copy without the index would silently lack them.
    fs::remove_file(format!("{}-shm", db.url)).unwrap();
    guest.run(&db, &["export"]).exits(2).says("has no -shm file");
}

#[test]
fn such_a_users_export_fails_if_a_writer_changes_the_file_under_it() {
    let (db, guest) = (TestDatabase::sqlite(), Guest::new());
    // Their export is more than a pipe holds.
    let rows =
        |numbers: std::ops::Range<u32>| numbers.map(|n| Tx::full(n).json()).collect::<Vec<_>>().join("\n");
    run_on(&db, &["ingest", "-", "--through", "extract"], &rows(0..200)).exits(0);
    set_mode(Path::new(&db.url).parent().unwrap(), 0o755);
    set_mode(&db.url, 0o444);
    let mut export = guest.command(&db, &["export"]).spawn().unwrap();
    std::io::Read::read_exact(export.stdout.as_mut().unwrap(), &mut [0]).unwrap();

    set_mode(&db.url, 0o644);
    run_on(&db, &["ingest", "-"], &rows(200..201)).exits(0);
    finish(export).exits(2).says("during the export");
    assert_eq!(exported(guest.run(&db, &["export"])), 201);
}
