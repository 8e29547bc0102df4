//go:build integration

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A browser is one tab of Chromium, driven by the DevTools protocol over a pair of pipes.
type browser struct {
	*sandbox
	site     string // the history server's URL
	requests *json.Encoder
	pipe     *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
}

const desktopWidth, phoneWidth = 1200, 390

// newBrowser starts the history server, and Chromium to look at it.
func (s *sandbox) newBrowser() *browser {
	s.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update",
		"--disable-sync", "--user-data-dir=" + s.TempDir(), "--remote-debugging-pipe",
	}
	if os.Geteuid() == 0 { // Chromium does not start as root otherwise
		args = append(args, "--no-sandbox")
	}
	childIn, requests, err := os.Pipe()
	s.must(err)
	replies, childOut, err := os.Pipe()
	s.must(err)
	chromium := exec.Command("chromium", args...)
	chromium.Env = []string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH")}
	chromium.ExtraFiles = []*os.File{childIn, childOut}
	s.must(chromium.Start())
	s.must(childIn.Close())
	s.must(childOut.Close())
	s.Cleanup(func() {
		_ = requests.Close() // on which it exits
		_ = chromium.Wait()
		_ = replies.Close()
	})

	b := &browser{
		sandbox: s, site: s.serveHistory(), pipe: requests, requests: json.NewEncoder(requests),
		replies: bufio.NewReader(replies),
	}
	s.must(replies.SetReadDeadline(time.Now().Add(5 * time.Minute)))
	target := b.call("Target.createTarget", `{"url": "about:blank"}`).TargetID
	b.session = b.call("Target.attachToTarget", `{"flatten": true, "targetId": `+quote(target)+`}`).SessionID
	b.call("Log.enable", "{}")
	b.call("Runtime.enable", "{}")
	b.resize(desktopWidth)
	return b
}

// quote spells a string for JSON or JavaScript.
func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// A reply has the fields of the protocol's results that the tests use.
type reply struct {
	TargetID, SessionID string
	Result              struct{ Value string }
	ExceptionDetails    json.RawMessage
	Data                []byte
}

// call sends a command and waits for its reply. An error on the page's console meanwhile fails the test.
func (b *browser) call(method, params string) reply {
	b.Helper()
	b.lastID++
	b.must(b.requests.Encode(struct {
		ID      int             `json:"id"`
		Session string          `json:"sessionId,omitempty"`
		Method  string          `json:"method"`
		Params  json.RawMessage `json:"params"`
	}{b.lastID, b.session, method, json.RawMessage(params)}))
	_, err := b.pipe.Write([]byte{0})
	b.must(err)
	for {
		text, err := b.replies.ReadBytes(0)
		b.must(err)
		var message struct {
			ID     int
			Method string
			Result reply
			Error  json.RawMessage
		}
		b.must(json.Unmarshal(text[:len(text)-1], &message))
		switch {
		case message.Method == "Log.entryAdded" || message.Method == "Runtime.exceptionThrown":
			// Such as a breach of the policy.
			b.Errorf("the console says %s", text)
		case message.ID != b.lastID:
		case message.Error != nil || message.Result.ExceptionDetails != nil:
			b.Fatalf("%s %s gave %s", method, params, text)
		default:
			return message.Result
		}
	}
}

// eval returns a JavaScript expression's value as a string. In it, one and all find elements by a selector.
func (b *browser) eval(expression string) string {
	b.Helper()
	const finders = "const one = s => document.querySelector(s), all = s => [...document.querySelectorAll(s)];"
	return b.call("Runtime.evaluate", `{"expression": `+quote("{"+finders+"String("+expression+")}")+`}`).Result.Value
}

// await waits until a condition in JavaScript holds.
func (b *browser) await(condition string) {
	b.Helper()
	for deadline := time.Now().
		Add(time.Minute); b.eval("Boolean("+condition+")") != "true"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("%s never held on a page that says\n%s", condition, b.text("body"))
		}
	}
}

func (b *browser) awaitText(selector, text string) {
	b.Helper()
	b.await("one(" + quote(selector) + ")?.innerText.includes(" + quote(text) + ")")
}

// navigate waits for the page that an action leads to, and checks that it runs and loads only what is ours.
func (b *browser) navigate(action func()) {
	b.Helper()
	b.eval("window.stale = true")
	action()
	b.await(`!window.stale && document.readyState == "complete"`)
	foreign := b.eval(`all("*").filter(e => e.localName == "script" && e.getAttribute("src") != "/live.js" ||
		[...e.attributes].some(a => a.name.startsWith("on") || a.value == "injected" ||
			["src", "href"].includes(a.name) && !/^\/(?!\/)/.test(a.value) && !e.innerText.startsWith("application_"))).map(e => e.outerHTML)`)
	if foreign != "" || b.count("main") != 1 {
		b.Errorf("%s has foreign elements, or is no page of ours: %s", b.eval("location"), foreign)
	}
}

func (b *browser) open(path string) {
	b.Helper()
	b.navigate(func() { b.call("Page.navigate", `{"url": `+quote(b.site+path)+`}`) })
}

// follow clicks the first link whose text starts as given.
func (b *browser) follow(text string) {
	b.Helper()
	b.navigate(func() { b.eval(`all("a").find(a => a.textContent.startsWith(` + quote(text) + `)).click()`) })
}

func (b *browser) typeInSearch(text string) {
	b.Helper()
	b.eval(`one("[name=q]").focus()`)
	b.call("Input.insertText", `{"text": `+quote(text)+`}`)
}

func (b *browser) pressEnter() {
	b.Helper()
	b.navigate(func() { b.call("Input.dispatchKeyEvent", `{"type": "char", "text": "\r"}`) })
}

func (b *browser) resize(width int) {
	b.Helper()
	b.call("Emulation.setDeviceMetricsOverride",
		fmt.Sprintf(`{"width": %d, "height": 800, "deviceScaleFactor": 1, "mobile": false}`, width))
}

// text returns the visible text of the elements, with single spaces in each and " | " between them.
func (b *browser) text(selector string) string {
	b.Helper()
	return b.eval("all(" + quote(selector) +
		`).filter(e => e.checkVisibility()).map(e => e.innerText.replace(/\s+/g, " ").trim()).join(" | ")`)
}

func (b *browser) wantText(selector string, wants ...string) {
	b.Helper()
	text := b.text(selector)
	for _, want := range wants {
		if !strings.Contains(text, want) {
			b.Errorf("%s of %s lacks %q:\n%s", selector, b.eval("location"), want, text)
		}
	}
}

func (b *browser) count(selector string) (n int) {
	b.Helper()
	_, err := fmt.Sscan(b.eval("all("+quote(selector)+").length"), &n)
	b.must(err)
	return n
}

func (b *browser) wantCount(selector string, want int) {
	b.Helper()
	if got := b.count(selector); got != want {
		b.Errorf("%s has %d of %s, want %d", b.eval("location"), got, selector, want)
	}
}

// inspect checks that on a phone the page hides no cell and cuts nothing off at the side. If GOMR_SCREENSHOTS names a
// folder, it saves the page there at both widths.
func (b *browser) inspect(name string) {
	b.Helper()
	b.screenshot(name + ".png")
	b.resize(phoneWidth)
	defer b.resize(desktopWidth)
	b.screenshot(name + "-phone.png")
	lost := b.eval(`all("main :is(td, dd, section, .cause, .scroll, .row > *, input[name=q])").filter(e => {
		if (!e.checkVisibility()) return e.textContent.trim() && !e.closest("details:not([open])");
		return e.getBoundingClientRect().right > innerWidth || e instanceof HTMLElement && e.scrollWidth > e.clientWidth + 1;
	}).map(e => e.outerHTML.slice(0, 200)).join("\n")`)
	if lost != "" {
		b.Errorf("at %d px, %s hides or cuts\n%s", phoneWidth, name, lost)
	}
}

func (b *browser) screenshot(name string) {
	b.Helper()
	dir := os.Getenv("GOMR_SCREENSHOTS")
	if dir == "" {
		return
	}
	clip := b.eval(`JSON.stringify({x: 0, y: 0, width: innerWidth, height: document.body.scrollHeight, scale: 1})`)
	image := b.call("Page.captureScreenshot", `{"captureBeyondViewport": true, "clip": `+clip+`}`).Data
	b.must(os.WriteFile(filepath.Join(dir, name), image, 0o644))
}
