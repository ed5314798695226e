// Package scale holds the benchmarks behind docs/performance.md. They run the real binary against a real API server,
// and read its CPU time and memory from /proc, so they need Linux.
//
// With DRLATCH_PROFILES set to a folder, the hub's benchmarks save CPU and heap profiles there.
package scale
