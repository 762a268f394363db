# Bytes that are not UTF-8 reach the system as they were given, and the library in the encoding of the locale.
javac() { "$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "$@" || exit 99; }
echo 'public class Units { public static void main(String[] a) { System.out.println(System.getProperty("p").chars().boxed().toList()); } }' > Units.java
javac Units.java
for locale in C.UTF-8 C; do
    for word in $'\xc3\xa9' $'\xe9'; do LC_ALL=$locale "$JAVA" "-Dp=$word" -cp . Units; done
done
echo $'-Dp=a\xe9' > $'options\xe9'
"$JAVA" $'-XX:VMOptionsFile=options\xe9' $'-Xlog:gc:file=log\xe9' -cp . Units
[[ -s $'log\xe9' ]] && echo "the log has its name"
