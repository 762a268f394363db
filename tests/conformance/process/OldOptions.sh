# Spellings that old scripts still use, a file of flags, and options that must be refused.
status() { "$JAVA" "$@" -version > /dev/null 2>&1; echo "$*: $?"; }
for option in -verify -verifyremote -ms16m -mx64m -ss1m -noclassgc -debug -Xprof -Xinternalversion -Djava.ext.dirs= \
    -Djava.ext.dirs=lib -Djava.endorsed.dirs=lib -XX:MinHeapFreeRatio=many -XX:NewRatio=-1 -XX:SharedBaseAddress=1D0 -XX:Flags=absent; do
    status "$option"
done
printf '# Sizes\nAutoBoxCacheMax=300 # boxes\nMaxHeapSize=32m +PrintFlagsFinal\n' > flags
"$JAVA" -Xmx48m -XX:Flags=flags 2> /dev/null | awk '$2 == "AutoBoxCacheMax" || $2 == "MaxHeapSize" { print $2, $4 }'
mkdir -p source/java/lang
echo 'package java.lang; public class Object { void a() {} void b() {} }' > source/java/lang/Object.java
"$JDK/bin/javac" --patch-module java.base=source -d patch source/java/lang/Object.java || exit 99
"$JAVA" --patch-module java.base=patch -version 2>&1 | grep -o 'Incompatible definition of java.lang.Object'
