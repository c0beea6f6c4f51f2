"""Kernels written as formulas. The build traces them into C++; none of this runs in a kernel."""
