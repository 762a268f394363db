package com.sun.tools.javac.jvm;

import com.sun.tools.javac.util.ByteBuffer;
import com.sun.tools.javac.util.Context;
import java.io.IOException;
import java.io.InputStream;

/** Reads the preview class files of JDK 28 too. What is new in their code does not concern javac. */
public final class ValueClassReader extends ClassReader {
    private ValueClassReader(Context context) {
        super(context);
        buf = new ByteBuffer(INITIAL_BUFFER_SIZE) {
            @Override
            public void appendStream(InputStream input) throws IOException {
                super.appendStream(input);
                ValueClassFile.lowerVersion(elems, length);
            }
        };
    }

    public static void register(Context context) {
        context.put(classReaderKey, (Context.Factory<ClassReader>) ValueClassReader::new);
    }

    /** javac would take the bit for {@code strictfp}. */
    @Override
    long adjustFieldFlags(long flags) {
        return super.adjustFieldFlags(flags) & ~ValueClassFile.ACC_STRICT_INIT;
    }
}
