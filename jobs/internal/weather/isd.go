package weather

import (
	"errors"
	"regexp"
	"strings"
	"sync"
)

// A record of NOAA's Integrated Surface Database has these fields at fixed offsets.
const (
	isdStamp   = 15 // 190101010600
	isdDegree  = 87 // a sign and four digits, in tenths of a °C
	isdQuality = 92

	isdMissing = 9999
	// isdTrusted are the quality codes of readings that passed the checks, or had none.
	isdTrusted = "01459"
)

var errRecord = errors.New("the line is no Integrated Surface record, as the file's others are")

// isdStart matches a record's length, station, date and time, source, latitude and longitude.
var isdStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d{4}\w{11}\d{12}.[+-]\d{5}[+-]\d{6}`)
})

func isISD(line []byte) bool { return len(line) > isdQuality && isdStart().Match(line) }

func parseISD(line []byte, r *Reading) error {
	if isEmpty(line) {
		return errBlank
	}
	if len(line) <= isdQuality {
		return errRecord
	}
	day, seconds, rest, err := parseStamp(line[isdStamp : isdStamp+12])
	tenths, digits, _ := number(line[isdDegree+1 : isdQuality])
	sign := line[isdDegree]
	switch {
	case errors.Is(err, errDate) || errors.Is(err, errTime):
		return err
	case err != nil || len(rest) > 0 || seconds < 0 || digits != 4 || sign != '+' && sign != '-':
		return errRecord
	case tenths == isdMissing || strings.IndexByte(isdTrusted, line[isdQuality]) < 0:
		return errNoDegree
	case sign == '-':
		tenths = -tenths
	}
	day.set(r, seconds)
	r.Degree = float64(tenths) / 10
	return nil
}
