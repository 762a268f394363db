// Events from many threads all arrive, with their strings, classes and stacks, while other recordings begin and end chunks.
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

public class FlightChunks {
    @Name("demo.Parcel") static class Parcel extends Event { int number; String label; Class<?> kind; }

    static final int THREADS = 4, EACH = 50_000;

    static String label(int number) { return "a label that is long enough to be pooled " + number % 3 + (number % 10_000 == 0 ? "x".repeat(200_000) : ""); }

    static void send() {
        for (int number = 0; number < EACH; number++) {
            Parcel parcel = new Parcel();
            parcel.number = number;
            parcel.label = label(number);
            parcel.kind = ArrayList.class;
            parcel.commit();
        }
    }

    static boolean isWhole(RecordedEvent event) {
        return label(event.getInt("number")).equals(event.getString("label")) && event.getClass("kind").getName().equals("java.util.ArrayList")
            && event.getThread().getJavaName().equals("sender") && event.getStackTrace().getFrames().getFirst().getMethod().getName().equals("send");
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            recording.start();
            List<Thread> senders = new ArrayList<>();
            for (int i = 0; i < THREADS; i++) senders.add((i % 2 == 0 ? Thread.ofVirtual() : Thread.ofPlatform()).name("sender").start(FlightChunks::send));
            for (int i = 0; i < 20; i++) try (Recording other = new Recording()) { other.start(); }
            for (Thread sender : senders) sender.join();
            recording.dump(Path.of("parcels.jfr"));
        }
        int whole = 0;
        try (RecordingFile file = new RecordingFile(Path.of("parcels.jfr"))) {
            while (file.hasMoreEvents()) {
                RecordedEvent event = file.readEvent();
                if (event.getEventType().getName().equals("demo.Parcel") && isWhole(event)) whole++;
            }
        }
        System.out.println(whole + " whole");
    }
}
