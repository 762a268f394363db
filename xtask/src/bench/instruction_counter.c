// A plugin for QEMU that counts the instructions executed in Longship's code cache, and prints their number at the exit.
// Debian has no package with the header, so the little that is used of version 1 of the interface is declared here.

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

struct block;
uint64_t qemu_plugin_tb_vaddr(const struct block *);
size_t qemu_plugin_tb_n_insns(const struct block *);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block *, void (*)(unsigned, void *), int flags, void *data);
void qemu_plugin_register_atexit_cb(uint64_t plugin, void (*)(uint64_t, void *), void *data);

int qemu_plugin_version = 1;

static atomic_size_t executed;

static void on_execution(unsigned processor, void *length) {
    atomic_fetch_add_explicit(&executed, (size_t) length, memory_order_relaxed);
}

static void on_translation(uint64_t plugin, struct block *block) {
    uint64_t address = qemu_plugin_tb_vaddr(block);
    if (CODE_START <= address && address < CODE_END) {
        qemu_plugin_register_vcpu_tb_exec_cb(block, on_execution, 0, (void *) qemu_plugin_tb_n_insns(block));
    }
}

static void on_end(uint64_t plugin, void *data) {
    dprintf(1, "executed instructions=%zu\n", executed);
}

int qemu_plugin_install(uint64_t plugin, const void *information, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    qemu_plugin_register_atexit_cb(plugin, on_end, NULL);
    return 0;
}
