# SPDX-License-Identifier: GPL-2.0
"""The module's build against Debian's headers, some of them edited to be another kernel's."""

import re
import shutil

import pytest

from harness import host, kernels

DOES_NOT_FIT = "oratrace does not fit the kernel"

# By header, the patterns and replacements that turn 5.10 back into 5.4.
LINUX_5_4 = {
    "trace/events/block.h": [
        (r"(block_rq_issue,\s+TP_PROTO\()(.*\s+TP_ARGS\()", r"\1struct request_queue *q, \2q, "),
        (r"(block_bio_complete,\s+TP_PROTO\(.*)(\),\s+TP_ARGS\(q, bio)",
         r"\1, int error\2, error")],
    "linux/uaccess.h": [("copy_from_kernel_nofault", "probe_kernel_read"),
                        (r"\Z", "#define KERNEL_DS (-1UL)\n")],
    "asm/ptrace.h": [("copy_from_kernel_nofault", "probe_kernel_read")],
    "linux/mmap_lock.h": [(r"mmap_read_(trylock|unlock)\b", r"hidden_\1"),
                          (r"\Z", "#define mmap_sem mmap_lock\n")],
    "linux/proc_fs.h": [(r"const struct proc_ops \*", "const struct file_operations *"),
                        ("struct proc_ops {", "struct hidden_ops {")],
    "linux/kthread.h": [(r"kthread_(un)?use_mm", r"hidden_\1use_mm")],
    "linux/mmu_context.h": [(r"\Z", "void use_mm(struct mm_struct *);\n"
                                    "void unuse_mm(struct mm_struct *);\n")],
    "trace/events/io_uring.h": [(r"void \*ctx, void \*req, u8 opcode, u64 user_data, u32 flags",
                                 "void *ctx, u8 opcode, u64 user_data"),
                                ("ctx, req, opcode, user_data, flags", "ctx, opcode, user_data")],
}


@pytest.fixture
def build(tmp_path):
    """Builds a copy of the module with edited headers in front of the kernel's own."""
    def run(kernel_name, edits, *arguments):
        kernel = kernels.Kernel(kernel_name)
        for name, changes in edits.items():
            [original] = [*kernel.tree.glob(f"usr/src/*-common/include/{name}"),
                          *kernel.tree.glob(f"usr/src/*-common/arch/x86/include/{name}"),
                          *kernel.headers.glob(f"include/generated/uapi/{name}")]
            text = original.read_text()
            for pattern, replacement in changes:
                text, count = re.subn(pattern, replacement, text)
                assert count, f"{name} has no {pattern}"
            (tmp_path / "edited" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "edited" / name).write_text(text)
        for folder in ("kmod", "include"):
            kernels.mirror(host.CHECKOUT / folder, tmp_path / folder)
        shutil.copy(host.CHECKOUT / "dkms.conf", tmp_path)
        host.run(*host.MAKE, "-C", tmp_path / "kmod", f"KDIR={kernel.headers}", "WERROR=1",
                 f"CC=gcc -I{tmp_path}/edited", *arguments)

    return run


def refusal(build, *arguments):
    with pytest.raises(host.HostError) as failure:
        build(*arguments)
    assert DOES_NOT_FIT in str(failure.value)
    return re.findall(r"error: (.*)", str(failure.value))


@pytest.mark.parametrize("addition, cause", [
    ("#undef CONFIG_X86_64", "x86-64 only"),
    ("#undef LINUX_VERSION_CODE\n#define LINUX_VERSION_CODE 0x030a00", "Enterprise Linux 7"),
    ("#undef CONFIG_UPROBES", "CONFIG_UPROBES"),
    ("#error a broken toolchain", "a broken toolchain"),
], ids=["aarch64", "el7", "options", "toolchain"])
def test_an_unsupported_system_gets_one_error_that_says_so(build, addition, cause):
    [error] = refusal(build, "6.1", {"linux/version.h": [(r"\Z", f"{addition}\n")]})
    assert cause in error


@pytest.mark.exhaustive
def test_a_tracepoint_with_unknown_arguments_fails_the_build(build):
    edit = (r"(block_rq_issue,\s+TP_PROTO\()(.*\s+TP_ARGS\()", r"\1int novelty, \2novelty, ")
    errors = refusal(build, "6.1", {"trace/events/block.h": [edit]})
    assert errors and all("no variant for the arguments of block_rq_issue" in e for e in errors)


@pytest.mark.exhaustive
def test_the_oldest_variants_compile_and_a_missing_export_fails_the_build(build, tmp_path):
    """Only the edited headers have the old functions, and modpost is as lax as RHEL 8's."""
    errors = refusal(build, "5.10", LINUX_5_4, "KBUILD_MODPOST_WARN=1")
    assert sorted(errors) == [f"the kernel does not export {name}"
                              for name in ("probe_kernel_read", "unuse_mm", "use_mm")]
    found = re.findall(r"OT_HAS_(\w+)", (tmp_path / "kmod/compat/detected.h").read_text())
    assert sorted(found) == ["BASICS", "KPROBE_FAULT_HANDLER", "RQ_DISK", "SET_FS"]
    assert not (tmp_path / "kmod/oratrace.ko").exists()
