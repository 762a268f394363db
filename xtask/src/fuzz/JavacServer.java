import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Reads a folder's path from each line of input, compiles the sources in it, and answers "ok" or "failed". Messages go
 * to javac.log in the folder. A javac that has warmed up is many times faster than a new one.
 */
public final class JavacServer {
    private JavacServer() {}

    public static void main(String[] args) throws IOException {
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = javac.getStandardFileManager(null, null, null);
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String folder = requests.readLine(); folder != null; folder = requests.readLine()) {
            List<Path> sources;
            try (Stream<Path> entries = Files.list(Path.of(folder))) {
                sources = entries.filter(path -> path.toString().endsWith(".java")).toList();
            }
            StringWriter log = new StringWriter();
            List<String> options = List.of("-proc:none", "-Xlint:none", "-cp", folder, "-d", folder);
            var units = files.getJavaFileObjectsFromPaths(sources);
            boolean ok = javac.getTask(log, files, null, options, null, units).call();
            Files.writeString(Path.of(folder, "javac.log"), log.toString());
            System.out.println(ok ? "ok" : "failed");
        }
    }
}
