import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Times three heap dumps of about 2 GB of live objects, most of them small. Run it with -Xmx4g in a folder with room for 5 GB. */
public class HeapDump {
    record Order(long number, String customer, byte[] body) { }

    public static void main(String[] args) throws Exception {
        Map<Long, Order> orders = new HashMap<>();
        for (long number = 0; number < 7_000_000; number++) orders.put(number, new Order(number, "customer " + number, new byte[128]));
        System.gc();
        System.out.printf("%d MB live%n", ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 20);
        Path file = Path.of("timed.hprof");
        for (int round = 0; round < 3; round++) {
            long start = System.nanoTime();
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(file.toString(), true);
            System.out.printf("%.2f s for %d MB%n", (System.nanoTime() - start) / 1e9, Files.size(file) >> 20);
            Files.delete(file);
        }
        Reference.reachabilityFence(orders);
    }
}
