// Package historyserver is the `gomr historyserver` command, which shows the records of jobs as web pages.
// The pages are read-only, and load nothing from elsewhere.
package historyserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"gomr/conf"
	"gomr/driver/internal/history"
)

// Usage shows the command's options.
const Usage = "[--listen HOST:PORT] [--metrics HOST:PORT]"

// Help describes the command.
const Help = `Usage: gomr historyserver [generic options] [--listen HOST:PORT] [--metrics HOST:PORT]

Serves your jobs' history as web pages until it is interrupted. It listens on
127.0.0.1, at the port of mapreduce.jobhistory.webapp.address (19888), and
answers only your own user. On macOS, open the address that it prints.

  --listen HOST:PORT   listen there instead; port 0 picks a free one. There is no
                       login: all who reach such an address can read the records.
  --metrics HOST:PORT  also serve /metrics, and nothing else, to every user who
                       reaches that address, such as Prometheus.
`

var addressKey = conf.StringKey("mapreduce.jobhistory.webapp.address", "0.0.0.0:19888",
	"The port of `gomr historyserver`, which ignores the host.").Only(0)

// Run serves until ctx ends.
func Run(ctx context.Context, c *conf.Conf, args []string, stderr io.Writer) error {
	at, err := chooseAddresses(c, args)
	if err != nil {
		return err
	}
	store, err := history.Open(c)
	if err != nil {
		return err
	}
	site := newSite(store)
	listener, bound, err := listen(at.pages, "--listen")
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	g := newGuard(site.handler(), at.pages, bound)
	handlers := map[net.Listener]http.Handler{listener: g}
	message := fmt.Sprintf("Serving the history in %s at http://%s/%s\n", strings.Join(store.Dirs, " and "),
		listener.Addr(), g.query())
	if !g.bound.Addr().IsLoopback() {
		message += "warning: there is no login, so all who reach this address can read the records\n"
	}
	if at.metrics != "" {
		listener, bound, err := listen(at.metrics, "--metrics")
		if err != nil {
			return err
		}
		handlers[listener] = newOpenGuard(site.metricsOnly(), at.metrics, bound)
		message += fmt.Sprintf("Serving metrics to every user at http://%s/metrics\n", listener.Addr())
	}
	_, _ = io.WriteString(stderr, message)

	servers, ctx := errgroup.WithContext(ctx)
	for listener, handler := range handlers {
		servers.Go(func() error { return serve(ctx, listener, handler) })
	}
	return servers.Wait()
}

func listen(address, option string) (net.Listener, netip.AddrPort, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, netip.AddrPort{}, fmt.Errorf("%w; choose another address with %s HOST:PORT", err, option)
	}
	return listener, listener.Addr().(*net.TCPAddr).AddrPort(), nil
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: time.Minute,
	}
	stop := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stop()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return context.Cause(ctx)
}

// addresses are where the server listens.
type addresses struct {
	pages   string
	metrics string // empty for none
}

func chooseAddresses(c *conf.Conf, args []string) (at addresses, err error) {
	flags := pflag.NewFlagSet("historyserver", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	pages, metrics := flags.String("listen", "", ""), flags.String("metrics", "", "")
	if err := flags.Parse(args); err != nil || flags.NArg() > 0 {
		return at, conf.Errorf("usage: gomr historyserver %s", Usage)
	}
	if *metrics != "" {
		at.metrics, err = parseAddress("--metrics", *metrics)
		if err != nil {
			return at, err
		}
	}
	if *pages != "" {
		at.pages, err = parseAddress("--listen", *pages)
	} else {
		at.pages, err = configuredAddress(c)
	}
	return at, err
}

func parseAddress(option, value string) (string, error) {
	host, port, ok := split(value)
	if !ok {
		return "", conf.Errorf("%s %s is not HOST:PORT, such as 127.0.0.1:19888", option, value)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// configuredAddress takes only the port from the key. Its host is the cluster's history server, or by Hadoop's default
// all interfaces.
func configuredAddress(c *conf.Conf) (string, error) {
	value, err := addressKey.Get(c)
	if err != nil {
		return "", err
	}
	_, port, ok := split(strings.TrimSpace(value))
	if !ok {
		return "", c.Invalid(addressKey.Name, "it must be HOST:PORT")
	}
	return net.JoinHostPort("127.0.0.1", port), nil
}

// split takes HOST:PORT, :PORT or PORT.
func split(address string) (host, port string, ok bool) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	_, err = strconv.ParseUint(port, 10, 16)
	return host, port, err == nil
}
