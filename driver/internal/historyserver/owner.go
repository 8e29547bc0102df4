package historyserver

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// socketOwner finds the user of an open TCP socket in Linux's lists, which proc_net(5) describes. A listening one
// has no remote address.
func socketOwner(local, remote netip.AddrPort) (uid int, found bool) {
	const localField, remoteField, uidField, inodeField = 1, 2, 7, 9
	for _, list := range []string{"tcp", "tcp6"} { // an IPv6 socket may be connected to an IPv4 address
		text, _ := os.ReadFile("/proc/net/" + list)
		from, to := listed(local, list == "tcp6"), listed(remote, list == "tcp6")
		for line := range strings.Lines(string(text)) {
			f := strings.Fields(line)
			if len(f) > inodeField && f[localField] == from && (f[remoteField] == to || !remote.IsValid()) &&
				f[inodeField] != "0" {
				uid, err := strconv.Atoi(f[uidField])
				return uid, err == nil
			}
		}
	}
	return 0, false
}

// listed spells an address as those lists do.
func listed(address netip.AddrPort, wide bool) string {
	ip := address.Addr().AsSlice()
	if long := address.Addr().As16(); wide {
		ip = long[:]
	}
	var b strings.Builder
	for word := range slices.Chunk(ip, 4) {
		fmt.Fprintf(&b, "%08X", binary.NativeEndian.Uint32(word))
	}
	return fmt.Sprintf("%s:%04X", &b, address.Port())
}
