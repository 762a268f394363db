import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import javax.tools.ToolProvider;

/**
 * Runs many separate compilations in one JVM. They must be separate because cases reuse class names.
 *
 * <p>Each line of the file that the argument names is one compilation: a log file and then javac's arguments,
 * separated by tabs. The log is left empty if the compilation succeeds.
 */
public class BatchJavac {
    public static void main(String[] args) throws IOException {
        for (String line : Files.readAllLines(Path.of(args[0]))) {
            String[] fields = line.split("\t");
            String[] arguments = Arrays.copyOfRange(fields, 1, fields.length);
            var log = new ByteArrayOutputStream();
            int status = ToolProvider.getSystemJavaCompiler().run(null, log, log, arguments);
            Files.writeString(Path.of(fields[0]), status == 0 ? "" : "javac failed:\n" + log);
        }
    }
}
