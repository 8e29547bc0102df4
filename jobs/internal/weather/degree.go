package weather

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"
)

var errDegree = errors.New("the degree is not a number")

// A unit is what a file, a column or a cell says its degrees are.
type unit uint8

const (
	unstated unit = iota
	celsius
	fahrenheit
	kelvin
)

// toCelsius converts to one decimal. A degree with no stated unit stays as it is.
func (u unit) toCelsius(degree float64) float64 {
	var tenths float64
	switch u {
	case fahrenheit:
		tenths = (degree - 32) * 50 / 9
	case kelvin:
		tenths = degree*10 - 2731.5
	default:
		return degree
	}
	return withoutNegativeZero(math.Round(tenths) / 10)
}

// withoutNegativeZero is needed because -0 would sort apart from 0.
func withoutNegativeZero(degree float64) float64 { return degree + 0 }

// exactDigits is how many decimal digits a float64 is sure to hold.
const exactDigits = 15

// parseDegree takes a number and perhaps its unit, which overrules the usual one, and returns it in °C. It gives
// errNoDegree for the markers of a missing reading.
func parseDegree(text []byte, usual unit, decimalComma bool) (degree float64, rest []byte, err error) {
	digits, sign := cutSign(text)
	value, whole, rest := number(digits)
	fraction := 0
	if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',' && decimalComma) && isDigit(rest[1]) {
		for rest = rest[1:]; startsWithDigit(rest); rest = rest[1:] {
			value = 10*value + int(rest[0]-'0')
			fraction++
		}
	}
	exponent := len(rest) > 1 && rest[0]|0x20 == 'e' && whole > 0
	if exponent {
		rest, _ = cutSign(rest[1:])
		_, _, rest = number(rest)
	}
	digits = digits[:len(digits)-len(rest)]
	switch {
	case len(digits) == 0:
		rest, err = parseMarker(text)
		return 0, rest, err
	case exponent || whole+fraction > exactDigits:
		degree, err = parseLongNumber(digits)
		degree = withoutNegativeZero(degree * float64(sign))
	case fraction > 0:
		degree = float64(sign*value) / powersOfTen[fraction]
	default:
		degree = float64(sign * value)
	}
	stated := usual
	if len(rest) > 0 {
		stated, rest = cutUnit(rest, usual)
	}
	if size := math.Abs(degree); size >= 99 && int(size)%100 == 99 && isAllNines(degree, usual) {
		return 0, rest, errNoDegree
	}
	if stated > celsius {
		degree = stated.toCelsius(degree)
	}
	return degree, rest, err
}

var powersOfTen = [exactDigits + 1]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
}

func cutSign(text []byte) (rest []byte, sign int) {
	switch {
	case len(text) == 0 || isDigit(text[0]):
		return text, 1
	case text[0] == '-':
		return text[1:], -1
	case text[0] == '+':
		return text[1:], 1
	}
	if rest, found := cut(text, minusSign...); found {
		return rest, -1
	}
	return text, 1
}

func parseLongNumber(digits []byte) (float64, error) {
	degree, err := strconv.ParseFloat(string(bytes.Replace(digits, []byte(","), []byte("."), 1)), 64)
	if err != nil {
		return 0, errDegree
	}
	return degree, nil
}

// isAllNines recognises markers such as 999.9 and -9999. Two nines before the point are a marker only where they
// cannot be a hot day in Fahrenheit.
func isAllNines(degree float64, usual unit) bool {
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(degree), 'f', -1, 64), ".")
	if strings.Trim(whole+fraction, "9") != "" {
		return false
	}
	return len(whole) > 2 || degree < 0 || usual == celsius && fraction != ""
}

// markers are the words that stand for a missing reading, the longest of each kind first.
var markers = []string{"nan", "n/a", "#n/a", "na", "null", "none", "missing", "m", "---", "--", "-"}

// parseMarker takes what stands in the place of a number. A unit alone is no degree either.
func parseMarker(text []byte) (rest []byte, err error) {
	rest = text
	for _, marker := range markers {
		if len(text) >= len(marker) && bytes.EqualFold(text[:len(marker)], []byte(marker)) {
			rest = text[len(marker):]
			break
		}
	}
	_, rest = cutUnit(rest, unstated)
	if len(text) > 0 && len(rest) == len(text) || len(rest) > 0 && (isLetter(rest[0]) || isDigit(rest[0])) {
		return text, errDegree
	}
	return rest, errNoDegree
}

// cutUnit takes a unit such as °C, ℉ or F, if there is one.
func cutUnit(text []byte, usual unit) (_ unit, rest []byte) {
	rest = text
	if len(rest) > 0 && rest[0] == ' ' {
		rest = skipSpace(rest)
	}
	if len(rest) > 0 && !isLetter(rest[0]) {
		rest = skipSpace(rest)
		if after, found := cut(rest, celsiusSign...); found {
			return celsius, after
		}
		if after, found := cut(rest, fahrenheitSign...); found {
			return fahrenheit, after
		}
		rest, _ = cut(rest, degreeSign...)
		rest = skipSpace(rest)
	}
	switch {
	case len(rest) == 0:
	case rest[0]|0x20 == 'c':
		return celsius, rest[1:]
	case rest[0]|0x20 == 'f':
		return fahrenheit, rest[1:]
	}
	return usual, text
}
