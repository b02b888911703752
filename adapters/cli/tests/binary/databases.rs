//! Databases as people have them: names, encodings, roles, TLS, poolers and permissions.

use std::fs;

use crate::{command, feed};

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
