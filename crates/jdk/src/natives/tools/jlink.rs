//! Has `jlink`, and so `jpackage`, make images that run on Longship.
//!
//! It checks each file that it takes from a JDK against a digest, so it links the stock JDK's, and the VM is exchanged afterwards.

use super::{call, field};
use crate::boot::{self, SYSTEM};
use crate::natives::builtin::builtin;
use longship_classfile::Editor;
use longship_flags::{bytes_of_word, word_from_bytes};
use longship_vm::lang::known::OBJECT;
use longship_vm::lang::string;
use longship_vm::{Handle, MethodKey, NativeMethod, Result, Thread};

pub(super) const ARCHIVE: &str = "jdk/tools/jlink/internal/JRTArchive";
pub(super) const BUILDER: &str = "jdk/tools/jlink/builder/DefaultImageBuilder";
const HOOK: &str = "storeFiles";
const STOCK: &str = "storeFiles$stock";

/// The property that the archive reads instead of `java.home`.
const STOCK_HOME: &[u8; 9] = b"stock.jdk";

static SET_PROPERTY: MethodKey =
    MethodKey::new(&SYSTEM, "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;");
static TO_STRING: MethodKey = MethodKey::new(&OBJECT, "toString", "()Ljava/lang/String;");

pub(super) fn name_stock_home(thread: &mut Thread) -> Result<()> {
    let name = thread.new_string_from_name(longship_classfile::Name(STOCK_HOME))?;
    let home = thread.new_string(&word_from_bytes(&boot::launch().jdk))?;
    SET_PROPERTY.call(thread, &[name.into(), home.into()]).map(drop)
}

pub(super) fn with_stock_home(class: Editor<'_>) -> Option<Editor<'_>> {
    class.replace_text(b"java.home", STOCK_HOME)
}

pub(super) fn with_hook(class: Editor<'_>) -> Option<Editor<'_>> {
    class.interpose_native(HOOK, STOCK)
}

pub(super) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    ((class, name) == (BUILDER, HOOK)).then(|| builtin(store_files))
}

fn store_files(thread: &mut Thread, builder: Handle, files: Handle) -> Result<()> {
    let class = builder.get(thread).class().keep();
    call(thread, &class, (STOCK, "(Ljdk/tools/jlink/plugin/ResourcePool;)V"), &[builder.into(), files.into()])?;
    let root = field(thread, builder, "root")?;
    let root = TO_STRING.call_virtual(thread, &[root.into()])?.reference().expect("a path has a name");
    let (root, launch) = (bytes_of_word(&string::to_text(root.get(thread))), boot::launch());
    let outcome = thread.blocking(|| (launch.adopt_image)(root.as_ref(), &launch.jdk));
    outcome.map_err(|reason| thread.throw_new("java/io/IOException", reason))
}
