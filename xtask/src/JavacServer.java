import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import javax.tools.ToolProvider;

/**
 * Takes each line of input for javac's arguments, separated by tabs. The answer ends with a zero byte, and before that it has
 * javac's messages if the compilation has failed.
 */
public final class JavacServer {
    private JavacServer() {}

    public static void main(String[] args) throws IOException {
        var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String request = requests.readLine(); request != null; request = requests.readLine()) {
            var log = new ByteArrayOutputStream();
            if (ToolProvider.getSystemJavaCompiler().run(null, log, log, request.split("\t")) != 0) {
                System.out.print("javac failed:\n" + log.toString().replace('\0', ' '));
            }
            System.out.print('\0');
            System.out.flush();
        }
    }
}
