// java: -Xmx96m -XX:SoftRefLRUPolicyMSPerMB=0
// run:
// run: -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,Monitoring::*
// What monitoring tools read and listen to: notifications, thresholds, flags, waits, held locks and allocated bytes.
import module java.base;
import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import javax.management.MBeanAttributeInfo;
import javax.management.NotificationEmitter;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;

public class Monitoring {
    static void p(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }
    static final com.sun.management.ThreadMXBean THREADS = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    static volatile Object sink;

    static void outer(Object first, Object second, Runnable last) { synchronized (first) { inner(second, last); } }
    static synchronized void inner(Object second, Runnable last) {
        synchronized (second) {
            last.run();
        }
    }

    static void listeners() throws Exception {
        BlockingQueue<GarbageCollectionNotificationInfo> collections = new LinkedBlockingQueue<>();
        for (var collector : ManagementFactory.getGarbageCollectorMXBeans())
            ((NotificationEmitter) collector).addNotificationListener((n, _) -> collections.add(GarbageCollectionNotificationInfo.from((CompositeData) n.getUserData())), null, null);
        BlockingQueue<String> crossings = new LinkedBlockingQueue<>();
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener((n, _) -> crossings.add(n.getType()), null, null);
        var old = ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported()).findFirst().orElseThrow();
        old.setCollectionUsageThreshold(20 << 20);
        sink = new byte[30 << 20];
        System.gc();
        GarbageCollectionNotificationInfo info;
        do info = collections.take(); while (!info.getGcAction().equals("end of major GC"));
        p("collection", info.getGcCause(), info.getGcInfo().getDuration() >= 0, info.getGcInfo().getMemoryUsageAfterGc().get(old.getName()).getUsed() >= 30 << 20);
        p("threshold", crossings.take(), old.isCollectionUsageThresholdExceeded(), old.getPeakUsage().getUsed() >= 30 << 20);
    }

    static void locks() throws Exception {
        THREADS.setThreadContentionMonitoringEnabled(true);
        Object first = new StringBuilder(), second = new BitSet();
        AtomicBoolean isWarm = new AtomicBoolean();
        Runnable last = () -> { while (isWarm.get()) LockSupport.park("why"); };
        Thread holder = Thread.ofPlatform().daemon().name("holder").start(() -> {
            for (int i = 0; ; i++) { isWarm.set(i >= 20_000); outer(first, second, last); }
        });
        while (LockSupport.getBlocker(holder) != "why" || holder.getState() != Thread.State.WAITING) Thread.sleep(1);
        Thread blocked = Thread.ofPlatform().daemon().start(() -> { synchronized (first) { sink = null; } });
        while (blocked.getState() != Thread.State.BLOCKED) Thread.sleep(1);
        Thread.sleep(50);
        ThreadInfo[] infos = THREADS.getThreadInfo(new long[] {holder.threadId(), blocked.threadId()}, true, false);
        for (MonitorInfo monitor : infos[0].getLockedMonitors()) p("holds", monitor.getClassName(), monitor.getLockedStackFrame().getMethodName());
        p("parked", infos[0].getLockInfo().getClassName(), infos[0].getLockOwnerId(), infos[0].getWaitedCount() >= 1, infos[0].getWaitedTime() >= 40);
        p("blocked", infos[1].getLockOwnerName(), infos[1].getBlockedCount() >= 1, infos[1].getBlockedTime() >= 40, THREADS.findDeadlockedThreads());
        p("depth", THREADS.getThreadInfo(holder.threadId()).getStackTrace().length, THREADS.getThreadInfo(holder.threadId(), 2).getStackTrace().length);
        p("other thread", THREADS.getThreadCpuTime(holder.threadId()) > 0, THREADS.getThreadUserTime(holder.threadId()) >= 0, THREADS.getPeakThreadCount() >= THREADS.getThreadCount());
    }

    static void allocation() throws Exception {
        long before = THREADS.getCurrentThreadAllocatedBytes(), total = THREADS.getTotalThreadAllocatedBytes();
        for (int i = 0; i < 100_000; i++) sink = new byte[1008];
        p("kilobytes for each array", (THREADS.getCurrentThreadAllocatedBytes() - before) / 100_000 / 1024.0 >= 0.99, (THREADS.getCurrentThreadAllocatedBytes() - before) / 100_000 <= 1030);
        Thread ended = Thread.ofPlatform().start(() -> sink = new byte[8 << 20]);
        ended.join();
        p("ended thread", THREADS.getThreadAllocatedBytes(ended.threadId()), THREADS.getTotalThreadAllocatedBytes() - total > 100_000_000);
    }

    static long bytesOfArray(int length) {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        sink = new byte[length];
        return THREADS.getCurrentThreadAllocatedBytes() - before;
    }

    /** The step by which arrays grow. */
    static long alignment() {
        long[] sizes = IntStream.range(0, 100).mapToLong(Monitoring::bytesOfArray).skip(1).distinct().toArray();
        return sizes[1] - sizes[0];
    }

    public static void main(String[] args) throws Exception {
        listeners();
        locks();
        allocation();
        var options = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        p("flags", options.getVMOption("MaxHeapSize").getValue(), options.getVMOption("SoftRefLRUPolicyMSPerMB").getOrigin(), options.getVMOption("ObjectAlignmentInBytes").getValue().equals("" + alignment()));
        try { options.getVMOption("Absent"); } catch (IllegalArgumentException e) { p("no such flag"); }
        SoftReference<Object> idle = new SoftReference<>(new Object());
        for (int i = 0; i < 3; i++) { Thread.sleep(5); System.gc(); }
        p("an idle soft reference is cleared", idle.refersTo(null));
        var server = ManagementFactory.getPlatformMBeanServer();
        Set<String> failures = new TreeSet<>();
        for (ObjectName name : server.queryNames(new ObjectName("java.lang:*"), null))
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes())
                try { server.getAttribute(name, attribute.getName()); } catch (RuntimeException e) { failures.add(e.getCause().getClass().getSimpleName()); }
        p("every attribute", failures);
    }
}
