import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.MethodModel;
import java.lang.reflect.AccessFlag;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Prints each native method of the JDK that runs it, as {@code p/C.m(I)V}. */
final class ListNatives {
    public static void main(String[] arguments) throws IOException {
        try (Stream<Path> files = Files.walk(Path.of(URI.create("jrt:/")))) {
            for (Path file : files.filter(it -> it.toString().endsWith(".class")).toList()) {
                ClassModel type = ClassFile.of().parse(file);
                for (MethodModel method : type.methods()) {
                    if (method.flags().has(AccessFlag.NATIVE)) {
                        System.out.println(type.thisClass().asInternalName() + "." + method.methodName() + method.methodType());
                    }
                }
            }
        }
    }
}
