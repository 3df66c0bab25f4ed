//! `xesync completions`.

use std::process::Command;

use crate::{Folder, Run};

#[test]
fn each_shell_gets_its_own_script() {
    let folder = Folder::new();
    for (shell, start) in [("bash", "_xesync()"), ("zsh", "#compdef xesync"), ("fish", "-c xesync")]
    {
        folder.run(&format!("completions {shell}")).expect(0, "").shows(&[start, "all-devices"]);
    }
    folder.run("completions csh").expect(2, "possible values: bash");
}

#[test]
fn bash_completes_a_flag_of_a_subcommand() {
    let script = Folder::new().run("completions bash").stdout
        + "COMP_WORDS=(xesync litmus run --sha); COMP_CWORD=3; _xesync xesync --sha run; \
           echo \"${COMPREPLY[@]}\"";
    let run = Run::from(Command::new("bash").args(["-c", &script]).output().unwrap());
    assert_eq!(run.expect(0, "").stdout, "--shard\n");
}
