package historyserver

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"gomr/driver/internal/history"
	"gomr/runner/status"
)

//go:embed pages
var pages embed.FS

type site struct {
	store     *history.Store
	templates *template.Template
}

func newSite(store *history.Store) *site {
	return &site{store, template.Must(template.New("").Funcs(formats).ParseFS(pages, "pages/*.html"))}
}

// metricsOnly is the handler for the address that other users may read.
func (s *site) metricsOnly() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", s.metrics)
	return mux
}

func (s *site) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.list)
	mux.HandleFunc("GET /runs", s.runs)
	mux.HandleFunc("GET /metrics", s.metrics)
	mux.HandleFunc("GET /job/{id}", s.withRecord(s.job))
	mux.HandleFunc("GET /job/{id}/attempts", s.withRecord(s.attempts))
	mux.HandleFunc("GET /job/{id}/task/{kind}/{task}", s.withRecord(s.task))
	for _, name := range []string{"style.css", "live.js", "icon.svg"} {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) {
			http.ServeFileFS(w, r, pages, "pages/"+name)
		})
	}
	mux.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		s.fail(w, http.StatusNotFound, "There is no such page.")
	})
	return mux
}

// A frame is what every page has.
type frame struct {
	Title string
	Live  bool             // it shows a running job, so the browser keeps it up to date
	Job   *history.Summary // that the page is about, if any
}

func jobFrame(title string, r *history.Record) frame {
	return frame{Title: title, Live: r.Active(), Job: &r.Summary}
}

func render[Page any](s *site, w http.ResponseWriter, code int, name string, page Page) {
	var b bytes.Buffer
	if err := s.templates.ExecuteTemplate(&b, name, page); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = b.WriteTo(w) // the reader may have left
}

func (s *site) fail(w http.ResponseWriter, code int, text string) {
	render(s, w, code, "error", struct {
		Frame frame
		Text  string
	}{frame{Title: http.StatusText(code)}, text})
}

func (s *site) withRecord(serve func(http.ResponseWriter, *http.Request, *history.Record)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		record, err := s.store.Load(r.PathValue("id"))
		switch {
		case errors.Is(err, history.ErrNoRecord):
			s.fail(w, http.StatusNotFound, err.Error())
		case err != nil:
			s.fail(w, http.StatusInternalServerError, err.Error())
		default:
			serve(w, r, record)
		}
	}
}

// A link is a filter or a neighbouring page.
type link struct {
	Label, URL string
	Count      int
	Current    bool
}

func linkTo(r *http.Request, key, value string) string {
	query := r.URL.Query()
	query.Del("page")
	query.Set(key, value)
	if value == "" {
		query.Del(key)
	}
	return (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()
}

// A filter is a named part of a list. The first of a list's filters is the default.
type filter[T any] struct {
	name string
	has  func(T) bool
}

// A listing is one page of the items that pass the request's filter.
type listing[T any] struct {
	Items              []T
	Filters            []link
	First, Last, Total int
	Previous, Next     string
}

func newListing[T any](r *http.Request, all []T, filters []filter[T]) listing[T] {
	const pageSize = 200
	var l listing[T]
	chosen := max(slices.IndexFunc(filters, func(f filter[T]) bool { return f.name == r.FormValue("show") }), 0)
	for i, f := range filters {
		count := 0
		for _, item := range all {
			if !f.has(item) {
				continue
			}
			count++
			if i == chosen {
				l.Items = append(l.Items, item)
			}
		}
		if count > 0 || i == chosen || i == 0 {
			l.Filters = append(l.Filters, link{f.name, linkTo(r, "show", f.name), count, i == chosen})
		}
	}
	l.Total = len(l.Items)
	page, _ := strconv.Atoi(r.FormValue("page"))
	page = max(min(page, (l.Total+pageSize-1)/pageSize), 1)
	l.First, l.Last = (page-1)*pageSize+1, min(page*pageSize, l.Total)
	l.Items = l.Items[l.First-1 : l.Last]
	if page > 1 {
		l.Previous = linkTo(r, "page", strconv.Itoa(page-1))
	}
	if l.Last < l.Total {
		l.Next = linkTo(r, "page", strconv.Itoa(page+1))
	}
	return l
}

func (s *site) attempts(w http.ResponseWriter, r *http.Request, record *history.Record) {
	render(s, w, http.StatusOK, "attempts", struct {
		Frame   frame
		Listing listing[attempt]
	}{jobFrame("Attempts of "+record.Name, record), newListing(r, attemptsOf(record, nil), []filter[attempt]{
		{"all", func(attempt) bool { return true }},
		{"map", func(a attempt) bool { return !a.Reduce }},
		{"reduce", func(a attempt) bool { return a.Reduce }},
		{"running", func(a attempt) bool { return a.Active() }},
		{"failed", func(a attempt) bool { return a.State == status.Failed }},
		{"died", func(a attempt) bool { return a.State == history.Died }},
		{"killed", func(a attempt) bool { return a.State == status.Killed }},
		{"speculative", func(a attempt) bool { return a.Speculative }},
		{"logged", func(a attempt) bool { return a.Logged }},
	})})
}

func (s *site) task(w http.ResponseWriter, r *http.Request, record *history.Record) {
	name := r.PathValue("kind") + " " + r.PathValue("task")
	logs, logsErr := s.store.Logs(record)
	attempts := slices.DeleteFunc(attemptsOf(record, logs), func(a attempt) bool { return a.TaskName() != name })
	if len(attempts) == 0 {
		s.fail(w, http.StatusNotFound, "The job has no attempt at such a task.")
		return
	}
	render(s, w, http.StatusOK, "task", struct {
		Frame    frame
		Attempts []attempt
		LogsErr  error
	}{jobFrame(name+" of "+record.Name, record), attempts, logsErr})
}
