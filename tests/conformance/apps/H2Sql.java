// jars: h2.jar
// apt: libh2-java
// The H2 database on disk: JDBC, transactions, joins, window functions, reopening.
import java.sql.*;

public class H2Sql {
    static void query(Connection c, String sql) {
        System.out.println(sql);
        try (Statement s = c.createStatement()) {
            if (!s.execute(sql)) { System.out.println("  updated " + s.getUpdateCount()); return; }
            for (ResultSet r = s.getResultSet(); r.next(); System.out.println())
                for (int i = 1; i <= r.getMetaData().getColumnCount(); i++) System.out.print("  " + r.getString(i));
        } catch (SQLException e) { System.out.println("  " + e.getClass().getSimpleName() + " " + e.getSQLState()); }
    }

    public static void main(String[] args) throws Exception {
        try (Connection c = DriverManager.getConnection("jdbc:h2:./port"); Connection other = DriverManager.getConnection("jdbc:h2:./port")) {
            query(c, "create table ship(id int primary key, name varchar(20) unique)");
            query(c, "create table cargo(id identity, ship int references ship, weight decimal(9,2), loaded date)");
            query(c, "insert into ship select x, 'skip-\u00f8' || x from system_range(1, 5)");
            c.setAutoCommit(false);
            try (PreparedStatement insert = c.prepareStatement("insert into cargo(ship, weight, loaded) values (?, ?, ?)")) {
                java.util.Random random = new java.util.Random(1);
                for (int i = 0; i < 1000; i++) {
                    insert.setInt(1, 1 + random.nextInt(4));
                    insert.setBigDecimal(2, java.math.BigDecimal.valueOf(random.nextInt(100_000), 2));
                    insert.setObject(3, java.time.LocalDate.ofEpochDay(19_000 + random.nextInt(700)));
                    insert.addBatch();
                }
                insert.executeBatch();
            }
            query(other, "select count(*) from cargo");
            c.commit();
            query(c, "delete from cargo where weight > 500");
            c.rollback();
            query(c, "select name, count(weight), sum(weight), max(loaded) from ship left join cargo on ship = ship.id group by name order by 3 desc");
            query(c, "select * from (select ship, weight, rank() over (partition by ship order by weight desc) r from cargo) where r = 1 order by ship");
            query(c, "with recursive f(n, v) as (select 1, cast(1 as bigint) union all select n + 1, cast(v as bigint) * (n + 1) from f where n < 20) select max(cast(v as bigint)) from f");
            query(c, "insert into ship values (1, 'twice')");
            query(c, "delete from ship where id = 1");
            query(c, "select 1 / (id - 1) from ship");
            query(c, "selec");
        }
        try (Connection c = DriverManager.getConnection("jdbc:h2:./port")) { query(c, "select extract(year from loaded) y, count(*), median(weight) from cargo group by y order by y"); }
    }
}
