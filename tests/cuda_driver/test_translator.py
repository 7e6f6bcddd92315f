"""ptx_to_c stops the build at whatever it does not know, and says where that is."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

MODULE = """.version 8.0
.target sm_75
.address_size 64
.visible .entry first()
{{ ret; }}
.visible .entry second(
    .param .{parameter} second_param_0
)
{{
    .reg .b32 %r<3>;  // a comment
    .loc 1 20 5
    {statement}
    ret;
}}
"""
KERNEL_LINE, STATEMENT_LINE = 6, 12


class Refusals(unittest.TestCase):
    def translate(self, statement: str, parameter: str = "u32") -> str:
        """Returns the message, if there is no output."""
        with tempfile.TemporaryDirectory() as folder:
            ptx, output = Path(folder, "kernels.ptx"), Path(folder, "kernels.c")
            ptx.write_text(MODULE.format(statement=statement, parameter=parameter))
            done = subprocess.run(
                [sys.executable, "-B", "-m", "ptx_to_c", ptx, ptx, output],
                cwd=Path(__file__).parent, stderr=subprocess.PIPE, text=True)
            self.assertEqual(done.returncode, 0 if output.exists() else 1)
        return done.stderr

    def test_what_is_known_passes(self) -> None:
        self.assertEqual(self.translate("add.s32 %r1, %r2, 1;"), "")

    def test_a_statement_that_is_not_known_is_named_with_its_kernel_and_line(self) -> None:
        for statement, mention in {
            "vadd2.u32 %r1, %r2, %r2, 0;": "'vadd2.u32'; add it to",
            "add.cc.u32 %r1, %r2, 1;": "'add.cc.u32'",
            "add.sat.s32 %r1, %r2, 1;": "'add.sat.s32'",
            "add.f16x2 %r1, %r2, %r2;": "'add.f16x2'",
            "mul.s32 %r1, %r2, 3;": "'mul.s32'",
            "ld.global.L2::cache_hint.u32 %r1, [%r2];": "L2::cache_hint",
            "bar.sync 0, 64;": "with 2 operands",
            "mov.u32 %r1, %clock;": "the operand '%clock'",
            "mov.u32 %r3, 0;": "the destination '%r3'",
            "setp.eq.s32 %r0|%r1, %r2, 0;": "with two results",
            ".param .b32 retval;": "'.param .b32 retval;'",
        }.items():
            with self.subTest(statement):
                message = self.translate(statement)
                self.assertIn(f"kernels.ptx:{STATEMENT_LINE}: error: kernel second: ", message)
                self.assertIn(mention, message)

    def test_a_parameter_that_warpfx_cannot_pass_is_refused(self) -> None:
        self.assertRegex(self.translate("", "f64"),
                         f"kernels.ptx:{KERNEL_LINE}: error: kernel second: .* no pointer")


if __name__ == "__main__":
    unittest.main()
