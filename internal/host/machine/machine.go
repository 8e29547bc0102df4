// Package machine tells what the process may use of the machine.
package machine

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// Memory returns the machine's memory in bytes, or the cgroup's limit if that is less.
func Memory() int { return memoryLimit() }

var memoryLimit = sync.OnceValue(func() int {
	limit := memory.TotalMemory()
	if limit == 0 || limit > math.MaxInt {
		limit = math.MaxInt
	}
	if cgroup, err := memlimit.FromCgroup(); err == nil && cgroup > 0 {
		limit = min(limit, cgroup)
	}
	return int(limit)
})
