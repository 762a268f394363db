// Leans on: parsing and writing HTTP, byte buffers and hand-offs between threads, as Jetty serves requests from memory.
// jars: jetty9-server.jar jetty9-http.jar jetty9-io.jar jetty9-util.jar servlet-api.jar
// apt: libjetty9-java
// java: -Dorg.eclipse.jetty.LEVEL=OFF -Dorg.eclipse.jetty.util.log.announce=false
import java.io.IOException;
import javax.servlet.http.Cookie;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.LocalConnector;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.AbstractHandler;

public class Jetty {
    static final int REQUESTS = 400;
    static final String REQUEST = """
            GET /shop/%s?item=%d&note=a%%20b HTTP/1.1\r
            Host: localhost\r
            Accept: text/plain, */*;q=0.5\r
            Cookie: visitor=%s; theme=dark\r
            Connection: %s\r
            \r
            """;

    static final class Shop extends AbstractHandler {
        @Override
        public void handle(String path, Request base, HttpServletRequest request, HttpServletResponse response)
                throws IOException {
            response.setContentType("text/plain;charset=utf-8");
            response.addCookie(new Cookie("last", request.getParameter("item")));
            response.getWriter().append(path).append(' ').append(request.getCookies()[0].getValue());
            base.setHandled(true);
        }
    }

    public static void main(String[] args) throws Exception {
        Server server = new Server();
        LocalConnector connector = new LocalConnector(server);
        connector.getConnectionFactory(HttpConnectionFactory.class).getHttpConfiguration().setSendDateHeader(false);
        server.addConnector(connector);
        server.setHandler(new Shop());
        server.start();
        String[] words = new Bench.Rng(15).words(REQUESTS + 1);
        StringBuilder pipeline = new StringBuilder();
        for (int i = 1; i <= REQUESTS; i++) {
            pipeline.append(REQUEST.formatted(words[i], i, words[i - 1], i < REQUESTS ? "keep-alive" : "close"));
        }
        Bench bench = new Bench(args);
        while (bench.running()) {
            LocalConnector.LocalEndPoint client = connector.executeRequest(pipeline.toString());
            client.waitUntilClosed();
            bench.record(client.takeOutputString().hashCode());
        }
        server.stop();
    }
}
