import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Starts a Tomcat, loads it over loopback and reports. See ../README.md. */
public class Load {
    static final int REPORTS = 10;
    static final int SHOWN_ERRORS = 5;
    static final Pattern STARTED = Pattern.compile("Starting ProtocolHandler.*auto-1-(\\d+)[\\s\\S]*Server startup in");
    static final Pattern DEPLOYED = Pattern.compile("annex.war] has finished");

    /** Counts requests by latency. Each bucket is 1% wider than the last. */
    record Latencies(long[] counts) {
        static final double LOG_WIDTH = Math.log(1.01);
        static final AtomicLongArray SO_FAR = new AtomicLongArray(4096);

        static void add(long nanos) {
            SO_FAR.incrementAndGet((int) Math.ceil(Math.log(Math.max(nanos, 1)) / LOG_WIDTH));
        }

        static Latencies soFar() {
            return new Latencies(IntStream.range(0, SO_FAR.length()).mapToLong(SO_FAR::get).toArray());
        }

        Latencies minus(Latencies earlier) {
            return new Latencies(IntStream.range(0, counts.length).mapToLong(i -> counts[i] - earlier.counts[i]).toArray());
        }

        long total() {
            return Arrays.stream(counts).sum();
        }

        double millisAt(double share) {
            int bucket = 0;
            for (double left = total() * share - counts[0]; left > 0; left -= counts[bucket]) {
                bucket++;
            }
            return Math.exp(bucket * LOG_WIDTH) / 1e6;
        }
    }

    static final AtomicLong errors = new AtomicLong();
    static final AtomicLong redeployments = new AtomicLong();
    static volatile boolean isOver;

    /** The counters at one moment. */
    record Mark(long nanos, Latencies latencies, long errors) {
        static Mark now() {
            return new Mark(System.nanoTime(), Latencies.soFar(), Load.errors.get());
        }
    }

    /** One connection with its session. It sends a request as soon as it has the last one's answer. */
    static class Customer {
        static final String ROWS = IntStream.range(0, 20).mapToObj(row -> "<tr><td>" + row).collect(Collectors.joining());

        final int port;
        final String application;
        Socket socket;
        InputStream input;
        String cookie = "";

        Customer(int port, String application) {
            this.port = port;
            this.application = application;
        }

        String readLine() throws IOException {
            StringBuilder line = new StringBuilder();
            for (int next = input.read(); next != '\n'; next = input.read()) {
                if (next < 0) {
                    throw new EOFException("the server has closed the connection");
                }
                line.append((char) next);
            }
            return line.toString().strip();
        }

        void hangUp() throws IOException {
            Socket open = socket;
            socket = null;
            if (open != null) {
                open.close();
            }
        }

        /** Posts the form if there is one. Every answer is short enough for Tomcat to send its length. */
        String fetch(String path, String form) throws IOException {
            if (socket == null) {
                socket = new Socket(InetAddress.ofLiteral("127.0.0.1"), port);
                socket.setTcpNoDelay(true);
                socket.setSoTimeout(60_000);
                input = new BufferedInputStream(socket.getInputStream());
            }
            String start = " /" + application + "/" + path + " HTTP/1.1\r\nHost: localhost\r\n" + cookie;
            String request = form == null
                ? "GET" + start + "\r\n"
                : "POST" + start + "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: " + form.length() + "\r\n\r\n" + form;
            socket.getOutputStream().write(request.getBytes(UTF_8));
            String status = readLine();
            int length = -1;
            boolean isClosing = false;
            for (String header = readLine(); !header.isEmpty(); header = readLine()) {
                String value = header.substring(header.indexOf(':') + 1).strip();
                switch (header.substring(0, header.indexOf(':'))) {
                    case "Content-Length" -> length = Integer.parseInt(value);
                    case "Connection" -> isClosing = value.equals("close");
                    case "Set-Cookie" -> cookie = "Cookie: " + value.substring(0, value.indexOf(';')) + "\r\n";
                    default -> { }
                }
            }
            if (!status.startsWith("HTTP/1.1 200") || length < 0) {
                throw new IOException(path + " gave " + status + ", of length " + length);
            }
            String body = new String(input.readNBytes(length), UTF_8);
            if (isClosing) {
                hangUp();
            }
            return body;
        }

        void expect(String path, String form, String expected) throws IOException {
            long start = System.nanoTime();
            String body = fetch(path, form).strip();
            Latencies.add(System.nanoTime() - start);
            if (!body.equals(expected)) {
                throw new IOException(path + " gave " + body + " for " + expected);
            }
        }

        static String items(int from) {
            StringBuilder json = new StringBuilder("[");
            for (int id = from; id < from + 30; id++) {
                json.append("{\"id\":").append(id).append(",\"name\":\"item ").append(Integer.toHexString(id)).append("\"},");
            }
            return json.substring(0, json.length() - 1) + "]";
        }

        void visit(int seed) throws IOException {
            List<String> cart = new ArrayList<>();
            cookie = "";
            for (int n = seed; n < seed + 5; n++) {
                expect("do/items?from=" + n, null, items(n));
                expect("table.jsp?n=" + n, null, "<table>" + ROWS + "</table>" + 2 * n);
                expect("terms.txt", null, "Goods are loaded at the quay, and paid for in silver.");
                cart.add("oar" + n);
                expect("do/add", "item=oar" + n, cart.size() + " in the cart");
            }
            expect("do/checkout", "", String.join(",", cart));
        }

        void keepVisiting() {
            for (int seed = 0; !isOver; seed = (seed + 5) % 100_000) {
                try {
                    visit(seed);
                } catch (IOException | RuntimeException e) {
                    countError(e);
                    try {
                        hangUp();
                    } catch (IOException alreadyCounted) {
                        // The next visit connects anew.
                    }
                }
            }
        }
    }

    static void countError(Exception error) {
        if (!isOver && errors.incrementAndGet() <= SHOWN_ERRORS) {
            System.err.println(error);
        }
    }

    static long deployments(Path base) throws IOException {
        return DEPLOYED.matcher(Files.readString(base.resolve("log"))).results().count();
    }

    /** Tomcat deploys an archive anew when its time changes. */
    static void keepRedeploying(Path base, int port, long seconds) {
        try {
            while (!isOver) {
                Thread.sleep(seconds * 1000);
                Files.setLastModifiedTime(base.resolve("webapps/annex.war"), FileTime.from(Instant.now()));
                for (int tenths = 0; deployments(base) < redeployments.get() + 2; tenths++) {
                    if (tenths == 1200) {
                        throw new IOException("Tomcat has not redeployed");
                    }
                    Thread.sleep(100);
                }
                Customer customer = new Customer(port, "annex");
                for (int seed = 0; seed < 1000; seed += 5) {
                    customer.visit(seed);
                }
                customer.hangUp();
                redeployments.incrementAndGet();
            }
        } catch (IOException | InterruptedException e) {
            countError(e);
        }
    }

    static int awaitPort(Process server, Path log) throws IOException, InterruptedException {
        for (int tenths = 0; tenths < 1200 && server.isAlive(); tenths++) {
            var started = STARTED.matcher(Files.readString(log));
            if (started.find()) {
                return Integer.parseInt(started.group(1));
            }
            Thread.sleep(100);
        }
        throw new IOException("Tomcat has not started:\n" + Files.readString(log));
    }

    static long residentMegabytes(Process server) throws IOException {
        if (!server.isAlive()) {
            throw new IOException("Tomcat has ended with status " + server.exitValue());
        }
        var lines = Files.readAllLines(Path.of("/proc/" + server.pid() + "/status"));
        String line = lines.stream().filter(it -> it.startsWith("VmRSS")).findFirst().orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", "")) >> 10;
    }

    static double liveMegabytes(int port) throws IOException {
        Customer asker = new Customer(port, "shop");
        String bytes = asker.fetch("do/live", null);
        asker.hangUp();
        return Long.parseLong(bytes) / (double) (1 << 20);
    }

    static void report(String label, Mark from, Mark to, Process server) throws IOException {
        Latencies latencies = to.latencies.minus(from.latencies);
        double rate = latencies.total() * 1e9 / (to.nanos - from.nanos);
        System.out.printf(Locale.ROOT, "%-9s %11.0f %10.2f %8.2f %7d %12d%n", label, rate, latencies.millisAt(0.5),
            latencies.millisAt(0.99), to.errors - from.errors, residentMegabytes(server));
    }

    static void measure(Process server, int port, long warmUpSeconds, long seconds, int connections) throws Exception {
        Mark start = Mark.now();
        for (int i = 0; i < connections; i++) {
            Thread.ofPlatform().daemon().start(new Customer(port, "shop")::keepVisiting);
        }
        System.out.println("until      requests/s  median ms   p99 ms  errors  resident MB");
        Thread.sleep(warmUpSeconds * 1000);
        double liveBefore = liveMegabytes(port);
        Mark warm = Mark.now();
        report("warm", start, warm, server);
        Mark last = warm;
        for (int part = 1; part <= REPORTS; part++) {
            Thread.sleep(seconds * 1000 / REPORTS);
            Mark next = Mark.now();
            report(Math.round((next.nanos - warm.nanos) / 1e9) + " s", last, next, server);
            last = next;
        }
        report("measured", warm, last, server);
        System.out.printf(Locale.ROOT, "live heap: %.1f MB when warm, %.1f MB at the end%n", liveBefore, liveMegabytes(port));
    }

    /**
     * The arguments: the server's folder, seconds to warm up and to measure, the connections, seconds between redeployments or 0,
     * and the server's command.
     */
    public static void main(String[] args) throws Exception {
        Path base = Path.of(args[0]), log = base.resolve("log");
        var command = new ProcessBuilder(Arrays.copyOfRange(args, 5, args.length));
        Process server = command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            isOver = true;
            server.destroyForcibly().onExit().join();
        }));
        int port = awaitPort(server, log);
        long redeploySeconds = Long.parseLong(args[4]);
        if (redeploySeconds > 0) {
            Thread.ofPlatform().daemon().start(() -> keepRedeploying(base, port, redeploySeconds));
        }
        measure(server, port, Long.parseLong(args[1]), Long.parseLong(args[2]), Integer.parseInt(args[3]));
        System.out.println(redeployments + " redeployments");
        System.exit(errors.get() == 0 ? 0 : 1);
    }
}
