# bin/jshell of the VM's home: declarations, redefinition, errors and exceptions, with `--execution local` and then as a
# user types it. The stock default runs snippets in a second VM, over loopback, under -agentlib:jdwp; any engine will do.
tool() { env -u JAVA_TOOL_OPTIONS "$JDK/bin/$1" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "${@:2}" || exit 99; }
property() { "$JAVA" -XshowSettings:properties -version 2>&1 | sed -n "s/^ *$1 = //p"; }
export VM_NAME=$(property java.vm.name)
export JAVA_HOME=$(property java.home)
PATH=$JAVA_HOME/bin:$PATH
# If $JAVA is a wrapper, its flags must also reach the VMs that start from the home.
echo 'void main() { IO.print(String.join(" ", java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments())); }' > Flags.java
tool javac -d flags Flags.java
flags=$("$JAVA" -cp flags Flags) && [ -n "$flags" ] && export JAVA_TOOL_OPTIONS=$flags
cat > job.jsh <<'E'
System.out.println("snippets run on the VM under test: " + System.getProperty("java.vm.name").equals(System.getenv("VM_NAME")) + ", Java " + Runtime.version().feature());
sealed interface Shape { record Square(int side) implements Shape { } record Box(int w, int h) implements Shape { } }
int area(Shape s) { return switch (s) { case Shape.Square(int a) -> a * a; case Shape.Box(int w, int h) -> w * h; }; }
System.out.println(Stream.of(new Shape.Square(3), new Shape.Box(2, 5)).map(s -> s + "=" + area(s)).toList());
long total(int n) { long sum = 0; for (int i = 0; i < n; i++) sum += step(i); return sum; }
int step(int i) { return i % 7; }
System.out.println("hot " + total(5_000_000));
int step(int i) { return i % 11; }
System.out.println("redefined " + total(5_000_000));
int wrong = "text";
int zero = 0;
1 / zero
try { total((new int[0])[1]); } catch (RuntimeException e) { System.out.println(e); }
var powers = IntStream.range(0, 4).mapToObj(i -> BigInteger.TWO.pow(40 * i)).toList();
System.out.println(powers);
/exit area(new Shape.Box(2, 3))
E
for options in "--execution local" ""; do
    echo "== jshell $options"
    "$JAVA_HOME/bin/jshell" -J-Djava.util.prefs.userRoot="$PWD" $options job.jsh 2> err
    echo "status $?"
    grep -E '^(incompatible types|Exception )' err
done
