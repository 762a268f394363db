# An image keeps the options of --add-options when it is moved, and the launcher of jpackage starts the VM under test.
javac() { "$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "$@" || exit 99; }
property() { "$JAVA" -XshowSettings:properties -version 2>&1 | sed -n "s/^ *$1 = //p"; }
cat > Facts.java <<'E'
public class Facts {
    public static void main(String[] args) {
        System.out.println(System.getProperty("java.vm.name").equals(args[0]) + " " + System.getProperty("colour") + " " + (Runtime.getRuntime().maxMemory() <= 64 << 20));
    }
}
E
javac -d classes Facts.java
home=$(property java.home) name=$(property java.vm.name)
"$home/bin/jlink" --add-modules java.base --compress zip-1 --add-options "-Dcolour=teal -Xmx64m" --output image >&2
mv image "moved image"
unset JAVA_HOME LONGSHIP_JDK
"moved image/bin/java" -cp classes Facts "$name"
"moved image/bin/java" --enable-preview -Dcolour=red -cp classes Facts "$name"

mkdir input; "$JDK/bin/jar" --create --file input/facts.jar --main-class Facts -C classes .
"$home/bin/jpackage" --type app-image --name facts --input input --main-jar facts.jar --add-modules java.base --java-options -Dcolour=blue >&2
mv facts elsewhere
elsewhere/bin/facts "$name"
