# Debian's mvn, offline, compiles a value class in its own process with nothing but the option that any preview feature needs.
# apt: maven libmaven-resources-plugin-java libmaven-compiler-plugin-java
for p in $(sed -n 's/^# apt: //p' "$0"); do
    [ "$(dpkg-query -Wf '${db:Status-Status}' "$p" 2> /dev/null)" = installed ] || missing+=" $p"
done
[ -z "$missing" ] || { echo "apt-get install --no-install-recommends$missing" >&2; exit 99; }
export JAVA_HOME=$("$JAVA" -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p')
mkdir -p repo src/main/java
cp -rs /usr/share/maven-repo/. repo  # Maven writes to its repository, so it gets a tree of links.
cat > pom.xml <<'E'
<project>
  <modelVersion>4.0.0</modelVersion><groupId>plane</groupId><artifactId>plane</artifactId><version>1.0</version>
  <build><plugins>
    <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
    <plugin>
      <artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version>
      <configuration><release>25</release><enablePreview>true</enablePreview></configuration>
    </plugin>
  </plugins></build>
</project>
E
echo 'value record Point(int x, int y) {} void main() { IO.println(new Point(1, 2) == new Point(1, 2)); }' > src/main/java/Main.java
MAVEN_SKIP_RC=1 MAVEN_OPTS="-Duser.home=$PWD" /usr/bin/mvn -o -B -q -Dmaven.repo.local="$PWD/repo" compile >&2
echo "status $?"
"$JAVA" --enable-preview -cp target/classes Main
