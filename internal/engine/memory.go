package engine

import (
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// containerMemory is the limit of the process's cgroup, or 0 if it has none.
var containerMemory = sync.OnceValue(func() uint64 {
	limit, err := memlimit.FromCgroup()
	if err != nil {
		return 0
	}
	return limit
})

// withinContainer lowers a budget to what the process's container allows.
func withinContainer(budget int64) int64 { return within(budget, containerMemory()) }

// within leaves a fifth of a limit to the kernel's buffers and to the garbage collector's delay.
func within(budget int64, limit uint64) int64 {
	if limit == 0 {
		return budget
	}
	return max(int64(min(uint64(budget), limit/5*4)), leastMemory)
}
