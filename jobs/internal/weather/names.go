package weather

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A name is a column's name as lower-case words: "MaxTemp (°F)" is max, temp and f.
type name []string

// The vocabulary of headers. Each list is words with spaces between them.
const (
	temperatureWords = "temp temps temperature temperatures temperatur temperatura température degree degrees 温度 气温"
	maximumWords     = "max maximum high highest hi"
	// otherQuantities are measured beside the air's temperature, some of them in degrees, or tell about a reading.
	otherQuantities = "dew dewpoint dewp apparent app feels feelslike feel felt chill windchill heat heating cool " +
		"cooling " +
		"wet wetbulb soil ground grass potential anomaly departure range diff difference " +
		"rain rainfall prcp precip precipitation snow snowfall humidity rh wind gust pressure slp visibility direction dir " +
		"latitude longitude lat lon " +
		"flag flags attributes quality qc code source count days accumulation year date time hour unit units"
	// plainWords leave a temperature the air's own, at that time.
	plainWords = "air daily day actual observed obs outside outdoor dry bulb drybulb in of the m 2 c f k deg celsius " +
		"fahrenheit kelvin"

	dateWords = "date datetime timestamp datum fecha yyyymmdd yyyymmddhh 日期"
	timeWords = "time hour hr hh hhmm zeit uhrzeit hora heure 时间"
	// stampWords may stand with those and leave them the reading's own.
	stampWords = "local utc gmt lst of the and day observation obs reading formatted iso yyyy mm dd ss"
)

// compounds are names, or parts of them, that are written as one word.
var compounds = map[string]string{
	"tmax": "temp max", "tempmax": "temp max", "maxtemp": "max temp", "temphigh": "temp high", "hightemp": "high temp",
	"tmin": "temp min", "tempmin": "temp min", "mintemp": "min temp", "templow": "temp low", "lowtemp": "low temp",
	"tavg": "temp avg", "tmean": "temp mean", "meantemp": "mean temp", "avgtemp": "avg temp", "tobs": "temp obs",
	"airtemp": "air temp", "tair": "air temp", "tmp": "temp",
	"tmpc": "temp c", "tmpf": "temp f", "tempc": "temp c", "tempf": "temp f", "temperaturec": "temp c",
	"temperaturef": "temp f",
	"maxtempc":     "max temp c", "maxtempf": "max temp f", "mintempc": "min temp c", "mintempf": "min temp f",
	"degc": "deg c", "degf": "deg f", "最高温度": "max temp", "最高气温": "max temp", "最低温度": "min temp", "最低气温": "min temp",
}

func parseName(text string) (n name) {
	text = strings.NewReplacer("℃", " c", "℉", " f", "º", " ").Replace(asUTF8(text))
	var word []rune
	end := func() {
		lower := strings.ToLower(string(word))
		if parts, ok := compounds[lower]; ok {
			lower = parts
		}
		n, word = append(n, strings.Fields(lower)...), nil
	}
	var last rune
	for _, c := range text {
		if unicode.IsUpper(c) && unicode.IsLower(last) || unicode.IsDigit(c) != unicode.IsDigit(last) {
			end()
		}
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			word = append(word, c)
		} else {
			end()
		}
		last = c
	}
	end()
	return n
}

// otherEncodings respells the signs of units from GBK and Latin-1.
var otherEncodings = strings.NewReplacer("\xa1\xe6", "℃", "\xa8\x48", "℉", "\xa1\xe3", "°", "\xb0", "°", "\xba", "°")

func asUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return otherEncodings.Replace(text)
}

func among(word, list string) bool { return strings.Contains(" "+list+" ", " "+word+" ") }

// has reports whether any word is in the list.
func (n name) has(list string) bool {
	return slices.ContainsFunc(n, func(word string) bool { return among(word, list) })
}

// is reports whether a word is in the list, and every other one in the same list or among the extras.
func (n name) is(list, extras string) bool {
	return n.has(list) && !slices.ContainsFunc(n, func(word string) bool {
		return !among(word, list) && !among(word, extras)
	})
}

// isTemperature also takes a bare "T" or "Max", with a unit or without.
func (n name) isTemperature() bool {
	const extremes = maximumWords + " min minimum low lo"
	return !n.has(otherQuantities) && (n.has(temperatureWords+" celsius fahrenheit") ||
		n.is("t "+extremes, plainWords+" mean avg"))
}

// isMaximum is for a temperature that is plainly the day's highest, and not a record or an average of such.
func (n name) isMaximum() bool { return n.is(maximumWords, temperatureWords+" t "+plainWords) }

// unit is what the name states, if that is one unit only.
func (n name) unit() unit {
	found := unstated
	for u, words := range [...]string{celsius: "c celsius", fahrenheit: "f fahrenheit", kelvin: "k kelvin"} {
		if words == "" || !n.has(words) {
			continue
		}
		if found != unstated {
			return unstated
		}
		found = unit(u)
	}
	return found
}
