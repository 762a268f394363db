// Messages and attributes that programs and tools read.
import java.lang.management.*;
import java.lang.reflect.Array;
import java.util.concurrent.*;
import javax.management.NotificationEmitter;

public class SmallAnswers {
    record Box<T>(T content) {}

    static void message(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) throws Exception {
        message(() -> Array.getInt(new Integer[1], 0));
        message(() -> (new int[1][1][])[0][0][0] = 1);
        System.out.println("interned signature: " + (Box.class.getRecordComponents()[0].getGenericSignature() == "TT;"));

        var crossed = new CountDownLatch(1);
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener((_, _) -> crossed.countDown(), null, null);
        ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().equals("Metaspace")).forEach(pool -> pool.setUsageThreshold(1));
        System.gc();
        System.out.println("told of Metaspace's threshold: " + crossed.await(20, TimeUnit.SECONDS));
        System.out.println("threads of a collection: " + ManagementFactory.getPlatformMXBeans(com.sun.management.GarbageCollectorMXBean.class).stream()
                .anyMatch(collector -> collector.getLastGcInfo() != null && (Integer) collector.getLastGcInfo().get("GcThreadCount") > 0));
    }
}
