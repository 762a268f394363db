// jars: asm-all.jar commons-compress.jar
// apt: libasm-java libcommons-compress-java
// Commons Compress, rewritten by ASM as it loads (a call counter in every method, new stack maps), then put to work.
// Which classes load is not printed: a VM may verify lazily or eagerly.
import java.io.*;
import java.util.*;
import org.objectweb.asm.*;

public class AsmCompress {
    static final String PREFIX = "org.apache.commons.compress.";
    public static long calls;

    static class Rewriter extends ClassLoader {
        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith(PREFIX)) return super.loadClass(name, resolve);
            if (findLoadedClass(name) != null) return findLoadedClass(name);
            ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
            try {
                new ClassReader(name).accept(new ClassVisitor(Opcodes.ASM9, writer) {
                    @Override public MethodVisitor visitMethod(int access, String method, String descriptor, String signature, String[] exceptions) {
                        // A VM may run a finalizer at any time, or never.
                        if (method.equals("finalize")) return super.visitMethod(access, method, descriptor, signature, exceptions);
                        return new MethodVisitor(api, super.visitMethod(access, method, descriptor, signature, exceptions)) {
                            @Override public void visitCode() {
                                visitFieldInsn(Opcodes.GETSTATIC, "AsmCompress", "calls", "J");
                                visitInsn(Opcodes.LCONST_1);
                                visitInsn(Opcodes.LADD);
                                visitFieldInsn(Opcodes.PUTSTATIC, "AsmCompress", "calls", "J");
                            }
                        };
                    }
                }, ClassReader.SKIP_FRAMES);
            } catch (IOException e) { throw new ClassNotFoundException(name, e); }
            byte[] bytes = writer.toByteArray();
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        StringBuilder text = new StringBuilder();
        while (text.length() < 30_000) text.append(Integer.toString(random.nextInt(1 + random.nextInt(3000)), 36)).append(' ');
        byte[] data = text.toString().getBytes();
        ClassLoader loader = new Rewriter();
        for (String codec : List.of("bzip2.BZip2", "snappy.FramedSnappy", "gzip.Gzip")) {
            String name = PREFIX + "compressors." + codec + "Compressor";
            ByteArrayOutputStream packed = new ByteArrayOutputStream();
            try (var out = (OutputStream) loader.loadClass(name + "OutputStream").getConstructor(OutputStream.class).newInstance(packed)) { out.write(data); }
            var in = (InputStream) loader.loadClass(name + "InputStream").getConstructor(InputStream.class).newInstance(new ByteArrayInputStream(packed.toByteArray()));
            System.out.println(codec + " " + packed.size() + " " + Arrays.hashCode(packed.toByteArray()) + ", restored " + Arrays.equals(in.readAllBytes(), data) + ", calls " + calls);
        }
    }
}
