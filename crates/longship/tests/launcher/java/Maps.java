import java.io.FileInputStream;
import java.io.IOException;

/** Prints what is mapped into its process. */
public class Maps {
    public static void main(String[] args) throws IOException {
        try (var maps = new FileInputStream("/proc/self/maps")) {
            maps.transferTo(System.out);
        }
    }
}
