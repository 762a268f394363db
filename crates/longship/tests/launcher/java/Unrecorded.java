import java.lang.management.ManagementFactory;
import java.util.Set;
import java.util.TreeSet;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;

/** Uses the flight recorder as libraries do that can live without, and reads every attribute of the platform's beans. */
public class Unrecorded {
    static class Landing extends Event {}

    public static void main(String[] args) throws JMException {
        FlightRecorder.register(Landing.class);
        FlightRecorder.addPeriodicEvent(Landing.class, () -> {});
        Landing event = new Landing();
        event.begin();
        event.commit();
        System.out.println(FlightRecorder.isAvailable() + " " + FlightRecorder.isInitialized() + " " + event.isEnabled());

        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        Object recordings = server.getAttribute(new ObjectName("jdk.management.jfr:type=FlightRecorder"), "Recordings");
        System.out.println(((Object[]) recordings).length + " recordings");
        Set<String> unreadable = new TreeSet<>();
        for (ObjectName bean : server.queryNames(null, null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(bean).getAttributes()) {
                try {
                    server.getAttribute(bean, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    // These throw on HotSpot too.
                    if (!attribute.getName().matches(".*Threshold.*|BootClassPath")) unreadable.add(attribute.getName() + ": " + e);
                }
            }
        }
        System.out.println("unreadable: " + unreadable);
    }
}
