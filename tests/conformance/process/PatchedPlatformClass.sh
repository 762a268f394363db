# A class that is patched into a module of the platform loader is verified.
javac() { "$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "$@" || exit 99; }
cat > Patched.java <<'E'
import java.lang.classfile.*;
import java.lang.constant.*;
import java.nio.file.*;
public class Patched {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            Files.write(Files.createDirectories(Path.of("patch/java/sql")).resolve("Bad.class"),
                    ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS).build(ClassDesc.of("java.sql.Bad"), type -> type.withMethodBody(
                            "forge", MethodTypeDesc.of(ConstantDescs.CD_Object), ClassFile.ACC_STATIC, code -> code.iconst_1().areturn())));
            return;
        }
        try { Class.forName("java.sql.Bad"); } catch (VerifyError e) { System.out.println("refused"); }
    }
}
E
javac Patched.java
"$JAVA" -cp . Patched write && "$JAVA" --patch-module java.sql=patch -cp . Patched
