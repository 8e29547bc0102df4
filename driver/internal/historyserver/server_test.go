package historyserver

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"gomr/conf"
	"gomr/driver/internal/history"
	"gomr/runner/status"
)

func TestAddressIsLoopbackUnlessTold(t *testing.T) {
	for _, c := range []struct{ key, args, want string }{
		{"", "", "127.0.0.1:19888"},
		{"master.example:8123", "", "127.0.0.1:8123"},
		{"0.0.0.0:8123", "--listen :9", "127.0.0.1:9"},
		{"", "--listen=[::1]:9", "[::1]:9"},
		{"", "--listen 0.0.0.0:9", "0.0.0.0:9"},
		{"", "--metrics 9", "127.0.0.1:19888 127.0.0.1:9"},
		{"", "--metrics nonsense", ""},
		{"master.example", "", ""},
	} {
		settings := conf.New()
		if c.key != "" {
			settings.Define(addressKey.Name, c.key)
		}
		at, err := chooseAddresses(settings, strings.Fields(c.args))
		got := strings.TrimSpace(at.pages + " " + at.metrics)
		if got != c.want || (err == nil) != (got != "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestOtherUsersAreRefused(t *testing.T) {
	for uid, want := range map[int]int{
		os.Geteuid(): http.StatusNotFound, os.Geteuid() + 1: http.StatusForbidden, -1: http.StatusForbidden,
	} {
		g := &guard{
			next: http.NotFoundHandler(), checkUID: true,
			ownerOf: func(_, _ netip.AddrPort) (int, bool) { return uid, uid >= 0 },
		}
		w := httptest.NewRecorder()
		g.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost/", nil))
		if w.Code != want {
			t.Errorf("user %d got %d, want %d", uid, w.Code, want)
		}
	}
}

func TestSocketOwner(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	bound := netip.MustParseAddrPort(server.Listener.Addr().String())
	conn, err := net.Dial("tcp", bound.String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	g := newGuard(nil, bound.String(), bound)
	if linux := runtime.GOOS == "linux"; g.checkUID != linux || g.fromOwner(conn.LocalAddr().String()) != linux ||
		g.fromOwner("127.0.0.1:1") {
		t.Errorf("the guard does not tell this user's socket from an unknown one: %+v", g)
	}
}

func TestTimelineOfManyTasksKeepsWhatMatters(t *testing.T) {
	start := time.Now()
	r := &history.Record{
		Summary: history.Summary{ID: "job_1", State: status.Succeeded, Start: start, End: start.Add(100 * time.Hour)},
	}
	for i := range 100_000 {
		from := start.Add(time.Duration(i) * time.Second)
		r.Attempts = append(r.Attempts, history.Attempt{
			Task: i, State: status.Succeeded, Start: from, End: from.Add(time.Second),
		})
	}
	r.Attempts[5].State, r.Attempts[77_777].Speculative, r.Attempts[50_001].End = status.Failed, true, r.End
	line := newTimeline(&r.Summary, attemptsOf(r, nil))
	var notable []string
	for _, b := range line.Rows[0].Bars {
		if b.Marked || b.End() > 0.999 {
			notable = append(notable, strings.TrimPrefix(b.URL, "/job/job_1/task/"))
		}
	}
	if got := strings.Join(notable, " "); got != "map/50001 map/5 map/77777" || len(line.Rows[0].Bars) > maxLanes+2 ||
		len(line.AxisMarks) > 8 {
		t.Errorf("%q stand out among %d bars, under the ticks %v", got, len(line.Rows[0].Bars), line.AxisMarks)
	}
}

func TestOneHeavyReducerOfManyShows(t *testing.T) {
	reducers := make([]history.Reducer, 3000)
	for i := range reducers {
		reducers[i].Records = 1000
	}
	if l := newLoads(reducers); l.Skewed {
		t.Errorf("an even job is called %q", l.Verdict)
	}
	reducers[1234].Records = 50_000
	l := newLoads(reducers)
	if column := l.Columns[1234*len(l.Columns)/3000]; !l.Skewed || l.Rows[0].Number != 1234 || !column.Heavy ||
		column.Length != 1 {
		t.Errorf("got %q, the row %+v and the column %+v", l.Verdict, l.Rows[0], column)
	}
}

func TestMetricsAddressServesEveryUserAndNothingElse(t *testing.T) {
	metrics := newSite(&history.Store{Dirs: []string{t.TempDir()}}).metricsOnly()
	for _, c := range []struct {
		bound, url string
		want       int
	}{
		{"127.0.0.1:9", "http://localhost/metrics", http.StatusOK},
		{"127.0.0.1:9", "http://localhost/", http.StatusNotFound},
		{"127.0.0.1:9", "http://localhost/runs?name=a", http.StatusNotFound},
		{"127.0.0.1:9", "http://alias.example/metrics", http.StatusMisdirectedRequest},
		{"0.0.0.0:9", "http://alias.example/metrics", http.StatusOK},
	} {
		g := newOpenGuard(metrics, c.bound, netip.MustParseAddrPort(c.bound))
		g.ownerOf = func(_, _ netip.AddrPort) (int, bool) { return os.Geteuid() + 1, true }
		w := httptest.NewRecorder()
		g.ServeHTTP(w, httptest.NewRequest(http.MethodGet, c.url, nil))
		if w.Code != c.want {
			t.Errorf("%+v: got %d", c, w.Code)
		}
	}
}
