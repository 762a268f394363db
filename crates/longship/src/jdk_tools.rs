//! The commands in a JDK's `bin`. Each is the VM, started on a main class of the JDK.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use longship_flags::{bytes_of_word, word_from_bytes};

use crate::class_path::expand_wildcards;

pub struct JdkTool {
    pub name: &'static str,
    main: &'static str,
    vm_options: &'static [&'static str],
    /// Whether it leaves the wildcards in its own `-cp` to the launcher.
    takes_class_path: bool,
}

const fn tool(name: &'static str, main: &'static str) -> JdkTool {
    JdkTool { name, main, vm_options: &[], takes_class_path: false }
}

impl JdkTool {
    const fn with(self, vm_options: &'static [&'static str]) -> Self {
        Self { vm_options, ..self }
    }

    const fn with_class_path(self) -> Self {
        Self { takes_class_path: true, ..self }
    }
}

/// For a tool that runs plug-ins, which may need any module.
const ALL_MODULES: &[&str] = &["--add-modules=ALL-DEFAULT"];

/// All but `java` itself.
const JDK_TOOLS: &[JdkTool] = &[
    tool("jar", "jdk.jartool/sun.tools.jar.Main"),
    tool("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main"),
    tool("javac", "jdk.compiler/com.sun.tools.javac.Main").with(ALL_MODULES).with_class_path(),
    tool("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main").with(ALL_MODULES).with_class_path(),
    tool("javap", "jdk.jdeps/com.sun.tools.javap.Main").with_class_path(),
    tool("jcmd", "jdk.jcmd/sun.tools.jcmd.JCmd"),
    tool("jconsole", "jdk.jconsole/sun.tools.jconsole.JConsole").with(&[
        "--add-modules=ALL-DEFAULT",
        "--add-opens=java.base/java.io=jdk.jconsole",
        "-Djconsole.showOutputViewer",
        "-Djdk.attach.allowAttachSelf=true",
    ]),
    tool("jdb", "jdk.jdi/com.sun.tools.example.debug.tty.TTY"),
    tool("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main").with_class_path(),
    tool("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main").with_class_path(),
    tool("jfr", "jdk.jfr/jdk.jfr.internal.tool.Main"),
    tool("jhsdb", "jdk.hotspot.agent/sun.jvm.hotspot.SALauncher"),
    tool("jimage", "jdk.jlink/jdk.tools.jimage.Main"),
    tool("jinfo", "jdk.jcmd/sun.tools.jinfo.JInfo"),
    tool("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main").with(ALL_MODULES),
    tool("jmap", "jdk.jcmd/sun.tools.jmap.JMap"),
    tool("jmod", "jdk.jlink/jdk.tools.jmod.Main"),
    tool("jnativescan", "jdk.jdeps/com.sun.tools.jnativescan.Main").with_class_path(),
    tool("jpackage", "jdk.jpackage/jdk.jpackage.main.Main"),
    tool("jps", "jdk.jcmd/sun.tools.jps.Jps"),
    tool("jrunscript", "java.scripting/com.sun.tools.script.shell.Main").with(ALL_MODULES),
    tool("jshell", "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider").with_class_path(),
    tool("jstack", "jdk.jcmd/sun.tools.jstack.JStack"),
    tool("jstat", "jdk.jcmd/sun.tools.jstat.Jstat"),
    tool("jstatd", "jdk.jstatd/sun.tools.jstatd.Jstatd"),
    tool("jwebserver", "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer"),
    tool("keytool", "java.base/sun.security.tools.keytool.Main"),
    tool("rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl"),
    tool("serialver", "jdk.compiler/sun.tools.serialver.SerialVer").with_class_path(),
];

impl JdkTool {
    pub fn named(name: &OsStr) -> Option<&'static Self> {
        JDK_TOOLS.iter().find(|tool| name == tool.name)
    }

    /// The words for `java` that run this tool. Those of its own that start with `-J` are for the VM.
    pub fn java_words(&self, words: Vec<OsString>, java_home: &Path, class_path: Option<OsString>) -> Vec<OsString> {
        let property = |name: &str, value: &OsStr| OsString::from_iter([format!("-D{name}=").as_ref(), value]);
        // The tools take these two as the sign that `java.class.path` is not the user's.
        let mut for_vm = vec![property("application.home", java_home.as_os_str())];
        for_vm.extend(class_path.map(|path| property("env.class.path", &with_jars(path))));
        for_vm.extend(self.vm_options.iter().map(OsString::from));
        let (mut for_tool, mut follows_option) = (Vec::new(), false);
        if self.name == "jshell" && words.iter().any(|word| names_option(word, "enable-p")) {
            for_vm.push(crate::preview::OPTION.into());
        }
        for word in words {
            if let Some(option) = word.as_bytes().strip_prefix(b"-J") {
                for_vm.push(OsStr::from_bytes(option).to_owned());
                continue;
            }
            let is_option = self.takes_class_path && ["-cp", "-classpath", "--class-path"].iter().any(|it| word == *it);
            for_tool.push(match word_from_bytes(&word).strip_prefix("--class-path=") {
                Some(path) if self.takes_class_path => {
                    bytes_of_word(&format!("--class-path={}", expand_wildcards(path)))
                }
                _ if follows_option => with_jars(word),
                _ => word,
            });
            follows_option = is_option;
        }
        [for_vm, vec!["-m".into(), self.main.into()], for_tool].concat()
    }
}

/// `jshell` takes one hyphen for two, and the start of an option's name for the whole.
fn names_option(word: &OsStr, start: &str) -> bool {
    ["-", "--"].iter().any(|hyphens| word.as_bytes().starts_with(format!("{hyphens}{start}").as_bytes()))
}

fn with_jars(class_path: OsString) -> OsString {
    bytes_of_word(&expand_wildcards(&word_from_bytes(class_path)))
}
