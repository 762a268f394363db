// jars: tomcat10-servlet-api.jar
// apt: libtomcat10-java
import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The application under load. Each answer follows from its request, so that the client can check it. */
@WebServlet("/do/*")
public class Shop extends HttpServlet {
    private static final long serialVersionUID = 1;

    record Item(int id, String name) {
        String json() {
            return "{\"id\":" + id + ",\"name\":\"" + name + "\"}";
        }
    }

    @Override
    protected void service(HttpServletRequest request, HttpServletResponse response) throws IOException {
        response.setContentType("text/plain;charset=UTF-8");
        response.getWriter().print(switch (request.getPathInfo()) {
            case "/items" -> items(Integer.parseInt(request.getParameter("from")));
            case "/add" -> addToCart(request.getSession(), request.getParameter("item"));
            case "/checkout" -> checkOut(request.getSession());
            case "/live" -> liveBytes();
            default -> throw new IllegalArgumentException(request.getPathInfo());
        });
    }

    static String items(int from) {
        return IntStream.range(from, from + 30)
            .mapToObj(id -> new Item(id, "item " + Integer.toHexString(id)).json())
            .collect(Collectors.joining(",", "[", "]"));
    }

    @SuppressWarnings("unchecked")
    static List<String> cart(HttpSession session) {
        if (session.getAttribute("cart") == null) {
            session.setAttribute("cart", new ArrayList<String>());
        }
        return (List<String>) session.getAttribute("cart");
    }

    static String addToCart(HttpSession session, String item) {
        cart(session).add(item);
        return cart(session).size() + " in the cart";
    }

    static String checkOut(HttpSession session) {
        String bought = String.join(",", cart(session));
        session.invalidate();
        return bought;
    }

    static String liveBytes() {
        System.gc();
        return Long.toString(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
    }
}
