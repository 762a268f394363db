# A signature-polymorphic method that is named through a subclass, which only a class in java.lang.invoke can reach.
cat > Patcher.java <<'END'
import module java.base;
import static java.lang.constant.ConstantDescs.*;

public class Patcher {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            try {
                Class.forName("java.lang.invoke.Probe").getMethod("call").invoke(null);
            } catch (InvocationTargetException e) {
                System.out.println(e.getCause());
            }
            return;
        }
        Path folder = Files.createDirectories(Path.of("patch/java/lang/invoke"));
        Files.write(folder.resolve("Probe.class"), ClassFile.of().build(ClassDesc.of("java.lang.invoke.Probe"), c -> c.withFlags(ClassFile.ACC_PUBLIC)
            .withMethodBody("call", MTD_void, ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC,
                b -> b.aconst_null().invokevirtual(ClassDesc.of("java.lang.invoke.DirectMethodHandle"), "invokeExact", MTD_void).return_())));
    }
}
END
"$JDK/bin/javac" Patcher.java
"$JAVA" Patcher
"$JAVA" -Xverify:all --patch-module java.base=patch Patcher call
