# The boot loader's other sources, options from files, and what the launcher prints in place of a program.
t() { echo "== $1"; shift; "$@"; echo "status $?"; }
tool() { "$JDK/bin/$1" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "${@:2}" || exit 99; }
mkdir -p src/java/util
echo 'package java.util; public class Extra { }' > src/java/util/Extra.java
cat > Where.java <<'J'
public class Where {
    static { System.out.println("initialized"); }
    public static void main(String[] args) throws Exception {
        for (String name : args) System.out.println(Class.forName(name).getClassLoader() + " " + Class.forName(name).getModule().getName());
        System.out.println(System.getProperty("a") + " " + jdk.internal.misc.VM.maxDirectMemory());
    }
}
J
exports=--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
tool javac $exports -d classes Where.java
tool javac --patch-module java.base=src -d patch src/java/util/Extra.java
tool jar -cf patch.jar -C patch .
printf -- '-Da="x y"\r\n\r\n-XX:MaxDirectMemorySize=1m\r\n' > vm.options
printf -- '# saved on Windows\r\n%s\r\n-XX:VMOptionsFile=vm.options\r\n' $exports > options
t "appended" "$JAVA" @options -Xbootclasspath/a:absent:classes Where Where
t "patched from a jar" "$JAVA" @options --patch-module java.base=absent:patch.jar -cp classes Where java.util.Extra
t "dry run" "$JAVA" --dry-run -cp classes Where
t "dry run of nothing" "$JAVA" --dry-run Absent
t "no expansion" "$JAVA" --disable-@files @options
t "describe" "$JAVA" -d java.logging
t "describe nothing" "$JAVA" --describe-module=absent
t "validate" "$JAVA" --validate-modules
t "resolution" "$JAVA" --limit-modules java.logging --show-module-resolution --dry-run -cp classes Where
t "full version" "$JAVA" --full-version
"$JAVA" -Xmx64m -XshowSettings:vm -version 2>&1 | grep 'Max. Heap'
"$JAVA" -Da=b -XshowSettings:properties -version 2>&1 | grep ' a = '
