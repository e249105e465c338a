package render

import (
	"encoding/binary"
	"time"
)

const microsPerDay = 86400e6

// date appends the day so many after 1970-01-01.
func date(dst []byte, days int64) []byte {
	t := time.Unix(days*86400, 0).UTC()
	year, month, day := t.Date()
	if uint(year) > 9999 {
		return t.AppendFormat(dst, time.DateOnly)
	}
	text := eight(uint64(year*1e4+int(month)*100+day)) | zeros
	dst = binary.LittleEndian.AppendUint64(dst, text&0xffffffff|'-'<<32|text>>32&0xffff<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, uint16(text>>48))
}

// clock appends the time so many microseconds after midnight.
func clock(dst []byte, micros uint64) []byte {
	seconds := micros / 1e6
	text := eight(seconds/3600*1e6+seconds/60%60*1e3+seconds%60) | zeros
	dst = binary.LittleEndian.AppendUint64(dst, text|':'<<16|':'<<40)
	if micros%1e6 == 0 {
		return dst
	}
	return millionths(dst, micros%1e6)
}

// split returns the day of an instant, and the time within it.
func split(micros int64) (days int64, within uint64) {
	days, rest := micros/microsPerDay, micros%microsPerDay
	if rest < 0 {
		return days - 1, uint64(rest + microsPerDay)
	}
	return days, uint64(rest)
}
