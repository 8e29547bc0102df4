package weather

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gomr/conf"
	"gomr/runner/format/csv"
)

var (
	// DateKey and DegreeKey choose a table's columns.
	DateKey = conf.StringKey("yeartemp.date.column", "",
		"A table's date, its date and time, or its year, month, day and hour, each by name or number, with commas between "+
			"them.").
		WhenUnset("found in the header")
	DegreeKey = conf.StringKey("yeartemp.degree.column", "", "A table's temperature, by name or number.").
			WhenUnset("found in the header")

	// none stands for a column that a table lacks.
	none = -1
)

// columns says where in a row the parts of a reading are.
type columns struct {
	date             int // none if the next three hold it
	year, month, day int
	time, minute     int // either may be none
	degree           int
	unit             unit
}

// A chooser picks columns from a header and the first rows below it. It never picks one of two candidates.
type chooser struct {
	csv.Header
	names []name
	rows  [][]string // only those that fit the header
}

func newChooser(h csv.Header, rows []csv.Row) *chooser {
	c := &chooser{Header: h}
	for _, text := range h.Names {
		c.names = append(c.names, parseName(text))
	}
	for _, row := range rows {
		if len(row.Fields) == h.Width {
			c.rows = append(c.rows, row.Fields)
		}
	}
	return c
}

// where returns the columns that pass a test.
func (c *chooser) where(test func(column int) bool) (found []int) {
	for i := range c.names {
		if test(i) {
			found = append(found, i)
		}
	}
	return found
}

func (c *chooser) named(list, extras string) []int {
	return c.where(func(i int) bool { return c.names[i].is(list, extras) })
}

// holds reports whether any of a column's first cells passes a test.
func (c *chooser) holds(column int, test func(cell []byte) bool) bool {
	return slices.ContainsFunc(c.rows, func(row []string) bool { return test(skipSpace([]byte(row[column]))) })
}

// looksLikeDate also holds for a date that a reading cannot have, so that the error is about that.
func looksLikeDate(cell []byte) bool {
	_, _, err := parseDate(cell)
	_, digits, _ := number(cell)
	return err == nil || !errors.Is(err, errNoDate) && digits < 8
}

func looksLikeTime(cell []byte) bool {
	_, err := parseTimeCell(cell)
	return err == nil && len(cell) > 0
}

// calendar returns the columns of the year, the month and the day, if there is one of each.
func (c *chooser) calendar() []int {
	var found []int
	for _, words := range []string{"year yr yyyy yy jahr 年", "month mo mon mm monat 月", "day dy dd tag 日"} {
		candidates := c.named(words, "of local utc")
		if len(candidates) > 1 && len(found) == 1 && c.names[candidates[1]].has("mm") { // that one is the minute
			candidates = candidates[:1]
		}
		if len(candidates) != 1 {
			return nil
		}
		found = append(found, candidates[0])
	}
	return found
}

// namedDates returns the columns whose names say that they hold the reading's date.
func (c *chooser) namedDates() []int {
	return c.where(func(i int) bool {
		n := c.names[i]
		return n.is(dateWords, timeWords+" "+stampWords) || n.is("time day "+timeWords, stampWords) &&
			(len(c.rows) == 0 || c.holds(i, looksLikeDate))
	})
}

func (c *chooser) dated() []int {
	return c.where(func(i int) bool { return c.holds(i, looksLikeDate) })
}

func (c *chooser) temperatures() []int {
	return c.where(func(i int) bool { return c.names[i].isTemperature() })
}

// isPlain reports whether the names alone show that this is the header of the readings.
func (c *chooser) isPlain(s *settings) bool {
	_, dateErr := c.findAll(s.dateColumns)
	_, degreeErr := c.Find(s.degreeColumn)
	hasDate := len(c.namedDates()) > 0 || c.calendar() != nil || dateErr == nil && isName(s.dateColumns)
	return hasDate && (len(c.temperatures()) > 0 || degreeErr == nil && isName(s.degreeColumn))
}

func isName(column string) bool { return strings.Trim(column, "0123456789, ") != "" }

// findAll takes one column, or several with commas between them.
func (c *chooser) findAll(list string) (found []int, err error) {
	if column, err := c.Find(list); err == nil {
		return []int{column}, nil
	}
	for item := range strings.SplitSeq(list, ",") {
		column, err := c.Find(item)
		if err != nil {
			return nil, err
		}
		found = append(found, column)
	}
	return found, nil
}

func (c *chooser) choose(s *settings) (columns, error) {
	chosen := columns{date: none, year: none, month: none, day: none, time: none, minute: none}
	if err := c.chooseDate(&chosen, s.dateColumns); err != nil {
		return chosen, err
	}
	var err error
	chosen.degree, err = c.chooseDegree(&chosen, s.degreeColumn)
	if err != nil {
		return chosen, err
	}
	chosen.unit = c.names[chosen.degree].unit()
	return chosen, nil
}

func (c *chooser) chooseDate(chosen *columns, setting string) (err error) {
	var found []int
	if setting == "" {
		found, err = c.findDate()
	} else {
		found, err = c.findAll(setting)
		if err != nil {
			err = fmt.Errorf("%s: %w", DateKey, err)
		}
	}
	if err != nil {
		return err
	}
	places := []*int{&chosen.date, &chosen.time}
	if len(found) > 2 {
		places = []*int{&chosen.year, &chosen.month, &chosen.day, &chosen.time, &chosen.minute}
	}
	if len(found) > len(places) {
		return conf.Errorf("%s takes a date, a date and a time, or a year, month, day, hour and minute", DateKey)
	}
	for i, column := range found {
		*places[i] = column
	}
	if chosen.time != none {
		return nil
	}
	return c.chooseTime(chosen)
}

func (c *chooser) findDate() ([]int, error) {
	candidates := c.namedDates()
	if holding := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool {
		return !c.holds(i, looksLikeDate)
	}); len(holding) > 0 {
		candidates = holding
	} else if calendar := c.calendar(); calendar != nil {
		return calendar, nil
	} else if len(c.rows) == 0 && len(candidates) > 1 { // a header alone, where the choice changes nothing
		candidates = candidates[:1]
	} else if len(candidates) == 0 {
		candidates = c.dated()
	}
	if len(candidates) != 1 {
		return nil, c.refusal("date", candidates)
	}
	return candidates, nil
}

// chooseTime finds the time of day, unless the date's own cells have it.
func (c *chooser) chooseTime(chosen *columns) error {
	hasTime := func(cell []byte) bool {
		_, seconds, _, err := parseStamp(cell)
		return err == nil && seconds > 0
	}
	if chosen.date != none && c.holds(chosen.date, hasTime) {
		return nil
	}
	candidates := c.where(func(i int) bool {
		isTime := c.names[i].is(timeWords, stampWords) && !c.holds(i, looksLikeDate)
		return i != chosen.date && isTime &&
			(c.holds(i, looksLikeTime) || !c.holds(i, func(cell []byte) bool { return len(cell) > 0 }))
	})
	if len(candidates) != 1 {
		clocks := c.where(func(i int) bool { return c.holds(i, atClock) })
		if len(candidates) == 0 && len(c.names) == 3 && slices.Equal(clocks, []int{1}) {
			chosen.time = 1 // as in a plain line, whatever its name
			return nil
		}
		candidates = slices.DeleteFunc(candidates, func(i int) bool { return len(clocks) > 0 && !slices.Contains(clocks, i) })
	}
	if len(candidates) > 1 {
		return c.refusal("time", candidates)
	}
	if len(candidates) == 0 {
		return nil
	}
	chosen.time = candidates[0]
	minutes := slices.DeleteFunc(c.named("minute mi mm", "local utc"), func(i int) bool { return i < chosen.time })
	if len(minutes) == 1 && !c.holds(chosen.time, atClock) {
		chosen.minute = minutes[0]
	}
	return nil
}

func (c *chooser) chooseDegree(chosen *columns, setting string) (int, error) {
	if setting != "" {
		column, err := c.Find(setting)
		if err != nil {
			err = fmt.Errorf("%s: %w", DegreeKey, err)
		}
		return column, err
	}
	candidates := c.temperatures()
	maxima := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return !c.names[i].has(maximumWords) })
	if len(maxima) == 1 && c.names[maxima[0]].isMaximum() {
		return maxima[0], nil
	}
	if len(candidates) == 0 {
		candidates = c.onlyOther(chosen)
	}
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	if len(maxima) > 1 {
		candidates = maxima
	}
	return 0, c.refusal("temperature", candidates)
}

// onlyOther returns the one column besides the date and time, unless its name says that it is something else.
func (c *chooser) onlyOther(chosen *columns) []int {
	others := c.where(func(i int) bool {
		isSpare := c.Names[i] == "" && !c.holds(i, func(cell []byte) bool { return len(cell) > 0 })
		return !isSpare && !slices.Contains(chosen.stamp(), i)
	})
	if len(others) != 1 || c.names[others[0]].has(otherQuantities) {
		return nil
	}
	return others
}

// stamp returns the columns of the date and time.
func (c *columns) stamp() []int {
	return slices.DeleteFunc([]int{c.date, c.year, c.month, c.day, c.time, c.minute},
		func(i int) bool { return i == none })
}

func (c *chooser) refusal(what string, candidates []int) error {
	problem := "no column is plainly the " + what
	if len(candidates) > 0 {
		problem = fmt.Sprintf("any of %s could be the %s", c.list(candidates), what)
	}
	return conf.Errorf("%s; name the columns, or their numbers, with -D%s=DATE[,TIME] and -D%s=DEGREE\nThe columns are %s",
		problem, DateKey, DegreeKey, c.Header)
}

func (c *chooser) list(columns []int) string {
	var names []string
	for _, i := range columns {
		if c.Names[i] == "" {
			names = append(names, fmt.Sprint("column ", i+1))
		} else {
			names = append(names, fmt.Sprintf("%.60q", asUTF8(c.Names[i])))
		}
	}
	return strings.Join(names, ", ")
}

// describe tells the user what was chosen.
func (c *chooser) describe(chosen *columns) string {
	text := fmt.Sprintf("yeartemp takes the date from %s and the degree from %s", c.list(chosen.stamp()),
		c.list([]int{chosen.degree}))
	return text + [...]string{fahrenheit: ", converted from °F", kelvin: ", converted from K"}[chosen.unit]
}
