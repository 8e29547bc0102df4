package weather

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"sync"
)

var (
	errNoDate    = errors.New("the line does not start with a date such as 1949-05-02")
	errDateOrder = errors.New("the date could be day-first or month-first; write the year first, with four digits")
	errDate      = errors.New("there is no such date")
)

// A date is a year times DaysPerYear, plus 32 for each month, plus the day.
type date int

var monthLengths = [16]int{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func newDate(year, month, day int) (date, error) {
	if month > 12 || day < 1 || day > monthLengths[month] && !isLeapDay(year, month, day) {
		return 0, errDate
	}
	return date(year*DaysPerYear + month*32 + day), nil
}

func isLeapDay(year, month, day int) bool {
	return month == 2 && day == 29 && year%4 == 0 && (year%100 != 0 || year%400 == 0)
}

// set gives r its year and time.
func (d date) set(r *Reading, seconds int) {
	r.Year = int(uint(d) / DaysPerYear)
	r.Time = int(uint(d)%DaysPerYear)*SecondsPerDay + seconds
}

var dateSeparators = []string{"-", "/", "."}

func isDateSeparator(c byte) bool { return c == '-' || c == '/' || c == '.' }

// firstCompactYear keeps most other long numbers, such as seconds since 1970, from passing for dates.
const firstCompactYear = 1800

// parseDate takes a date. Digits that follow one such as 20200701 are left for parseTime.
func parseDate(text []byte) (d date, rest []byte, err error) {
	year, yearDigits, rest := number(text)
	if yearDigits >= 8 && yearDigits <= 14 && yearDigits%2 == 0 {
		all, _, _ := number(text[:8])
		if all/10000 < firstCompactYear {
			return 0, text, errNoDate
		}
		d, err = newDate(all/10000, all/100%100, all%100)
		return d, text[8:], err
	}
	between := monthSign
	rest, chinese := cut(rest, yearSign...)
	if !chinese {
		if yearDigits == 0 || len(rest) < 2 || !isDateSeparator(rest[0]) || !isDigit(rest[1]) {
			return parseNamedMonth(text)
		}
		between, rest = dateSeparators, rest[1:]
	}
	month, monthDigits, rest := number(rest)
	rest, separated := cut(rest, between...)
	day, dayDigits, rest := number(rest)
	switch {
	case !separated || yearDigits == 0 || monthDigits == 0 || dayDigits == 0:
		return 0, text, errNoDate
	case yearDigits <= 2:
		return 0, text, errDateOrder
	case yearDigits != 4 || monthDigits > 2 || dayDigits > 2:
		return 0, text, errDate
	}
	if chinese {
		rest, _ = cut(rest, daySign...)
	}
	d, err = newDate(year, month, day)
	return d, rest, err
}

const monthNames = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"

// namedMonth matches "2 May 1949", "02-May-1949", "May 2nd, 1949" and "1949-May-02", also with a short year.
var namedMonth = sync.OnceValue(func() *regexp.Regexp {
	const month, count = `(` + monthNames + `)[a-z]*`, `(\d{1,4})(?:st|nd|rd|th)?`
	return regexp.MustCompile(`(?i)^(?:` + count + `[-/. ]*` + month + `|` + month + `[-/. ]*` + count +
		`)[-/., ]+(\d{1,4})\b`)
})

func parseNamedMonth(text []byte) (d date, rest []byte, err error) {
	m := namedMonth().FindSubmatch(text)
	if m == nil {
		return 0, text, errNoDate
	}
	day, dayDigits, _ := number(bytes.Join([][]byte{m[1], m[4]}, nil))
	year, yearDigits, _ := number(m[5])
	if dayDigits == 4 {
		day, year, yearDigits = year, day, dayDigits
	}
	if yearDigits != 4 {
		return 0, text, errDateOrder
	}
	d, err = newDate(year, monthByName(bytes.Join([][]byte{m[2], m[3]}, nil)), day)
	return d, text[len(m[0]):], err
}

// monthByName returns the number of the month that name starts with, or 0.
func monthByName(name []byte) int {
	if len(name) < 3 || !isLetter(name[0]) {
		return 0
	}
	at := strings.Index("|"+monthNames, "|"+strings.ToLower(string(name[:3])))
	return (at + 4) / 4
}

// parseStamp takes a date, and a time if that is part of the same field. With none, seconds is -1.
func parseStamp(text []byte) (d date, seconds int, rest []byte, err error) {
	d, rest, err = parseDate(text)
	if err != nil || len(rest) == 0 {
		return d, -1, rest, err
	}
	switch c := rest[0]; {
	case c == ' ' && atClock(rest[1:]):
		seconds, rest, err = parseTime(rest[1:])
	case c == 'T' || c == 't':
		seconds, rest, err = parseTime(rest[1:])
	case isDigit(c) && (isDigit(text[len(text)-len(rest)-1]) || atClock(rest)):
		seconds, rest, err = parseTime(rest)
	default:
		seconds = -1
	}
	return d, seconds, rest, err
}
