// Leans on: expression trees, AVL indexes and boxed rows, as an in-memory HyperSQL database joins and groups.
// jars: hsqldb.jar
// apt: libhsqldb-java
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

public class Hsqldb {
    static final String REPORT = """
            select b.shelf, count(*), sum(l.days), max(b.title) from loans l join books b on b.id = l.book
            where l.days > 3 and b.title not like 'q%' group by b.shelf having count(*) > 2 order by 3 desc, 1""";

    static long lendAndReport(Connection library) throws SQLException {
        Bench.Rng rng = new Bench.Rng(9);
        long sum = 0;
        try (PreparedStatement lend = library.prepareStatement("insert into loans values (?, ?, ?)");
                Statement statement = library.createStatement()) {
            for (int id = 0; id < 1500; id++) {
                lend.setInt(1, id);
                lend.setInt(2, rng.nextInt(2000));
                lend.setInt(3, rng.nextInt(30));
                lend.executeUpdate();
            }
            statement.executeUpdate("update loans set days = days + 7 where mod(book, 5) = 0");
            try (ResultSet rows = statement.executeQuery(REPORT)) {
                while (rows.next()) sum = Bench.mix(sum, rows.getLong(3) + rows.getString(4).hashCode());
            }
        }
        library.rollback();
        return sum;
    }

    public static void main(String[] args) throws SQLException {
        try (Connection library = DriverManager.getConnection("jdbc:hsqldb:mem:library");
                Statement statement = library.createStatement()) {
            statement.execute("create table books (id int primary key, title varchar(40), shelf int)");
            statement.execute("create table loans (id int primary key, book int references books, days int)");
            String[] titles = new Bench.Rng(6).words(2000);
            for (int id = 0; id < titles.length; id++) {
                statement.execute("insert into books values (%d, '%s', %d)".formatted(id, titles[id], id % 70));
            }
            library.setAutoCommit(false);
            Bench bench = new Bench(args);
            while (bench.running()) bench.record(lendAndReport(library));
        }
    }
}
