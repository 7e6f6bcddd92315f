#include "host/io/taglib.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <unistd.h>
#include <vector>

#include <apetag.h>
#include <attachedpictureframe.h>
#include <chapterframe.h>
#include <fileref.h>
#include <flacfile.h>
#include <id3v1tag.h>
#include <id3v2header.h>
#include <id3v2tag.h>
#include <mpegfile.h>
#include <tableofcontentsframe.h>
#include <tdebuglistener.h>
#include <tpropertymap.h>
#include <xiphcomment.h>

using namespace TagLib;

struct wfx_tags {
    PropertyMap properties;
    StringList others;
    std::vector<ByteVector> pictures; /* as FLAC stores them */
    ByteVector id3;                   /* the input's whole tag, if it has one */
    int error = 0;
};

namespace
{

/* TagLib's own stream ignores a full disk, and moves a file's contents a kilobyte at a time. */
class descriptor_stream final : public IOStream
{
    using offset = decltype(std::declval<IOStream>().tell());
    int fd;
    const char *hint; /* a name with the format's extension */
    offset position = 0;
    int error = 0;

    ByteVector read_at(offset at, offset bytes)
    {
        ByteVector block(
            static_cast<unsigned>(std::max<offset>(std::min(bytes, length() - at), 0)));
        if (pread(fd, block.data(), block.size(), at) != block.size())
            error = EIO;
        return block;
    }

    void write_at(offset at, const ByteVector &block)
    {
        for (ssize_t done = 0, sent = 0; done < block.size() && !error; done += sent)
            if ((sent = pwrite(fd, block.data() + done, block.size() - size_t(done), at + done)) <
                0)
                error = errno;
    }

    void shift(offset start, offset by)
    {
        const offset end = length(), step = 1 << 20;
        for (offset done = 0; by && done < end - start && !error; done += step) {
            const offset bytes = std::min(step, end - start - done);
            const offset at = by > 0 ? end - done - bytes : start + done;
            write_at(at + by, read_at(at, bytes));
        }
        if (by < 0)
            truncate(end + by);
    }

  public:
    int failure() const
    {
        return error;
    }
    explicit descriptor_stream(int descriptor, const char *name = "") : fd(descriptor), hint(name)
    {
    }
    FileName name() const override
    {
        return hint;
    }
    bool readOnly() const override
    {
        return false;
    }
    bool isOpen() const override
    {
        return true;
    }
    offset tell() const override
    {
        return position;
    }
    offset length() override
    {
        return lseek(fd, 0, SEEK_END);
    }
    void truncate(offset bytes) override
    {
        error = ftruncate(fd, bytes) ? errno : error;
    }
    void seek(offset by, Position from) override
    {
        position = by + (from == Current ? position : from == End ? length() : 0);
    }
    ByteVector readBlock(size_t bytes) override
    {
        ByteVector block = position < 0 ? ByteVector() : read_at(position, offset(bytes));
        position += block.size();
        return block;
    }
    void writeBlock(const ByteVector &block) override
    {
        write_at(position, block);
        position += block.size();
    }
#if TAGLIB_MAJOR_VERSION < 2
    using place = unsigned long;
#else
    using place = offset;
#endif
    void insert(const ByteVector &block, place start, size_t replaced) override
    {
        shift(offset(start) + offset(replaced), offset(block.size()) - offset(replaced));
        write_at(offset(start), block);
    }
    void removeBlock(place start, size_t bytes) override
    {
        insert(ByteVector(), start, bytes);
    }
};

/* TagLib parses a tag in memory only for a subclass. */
struct id3_tag final : ID3v2::Tag {
    explicit id3_tag(const ByteVector &bytes)
    {
        if (!bytes.startsWith("ID3") || bytes.size() <= ID3v2::Header::size())
            return;
        header()->setData(bytes);
        parse(bytes.mid(ID3v2::Header::size(), header()->tagSize()));
    }
};

struct silence final : DebugListener {
    void printMessage(const String &) override
    {
    }
};

/* TagLib fills its tables at first use with no lock, and no exception may pass into C. */
template <typename Work> int locked_and_caught(wfx_tags *tags, Work work) noexcept
{
    static std::mutex lock;
    static silence quiet;
    try {
        const std::lock_guard<std::mutex> held(lock);
        setDebugListener(&quiet);
        work();
    } catch (...) {
        tags->error = ENOMEM;
    }
    return tags->error;
}

/* Where two of a file's tags have one key, the later counts. Pictures are taken apart from these.
 */
void take_properties(wfx_tags *tags, const PropertyMap &found, const char *pictures_key = "APIC")
{
    for (const auto &property : found)
        tags->properties.replace(property.first, property.second);
    for (const String &other : found.unsupportedData())
        if (!other.upper().startsWith(pictures_key))
            tags->others.append(other);
}

void take_id3(wfx_tags *tags, const ByteVector &bytes)
{
    id3_tag tag(bytes);
    take_properties(tags, tag.properties());
    for (const ID3v2::Frame *frame : tag.frameList("APIC")) {
        if (const auto *attached = dynamic_cast<const ID3v2::AttachedPictureFrame *>(frame)) {
            FLAC::Picture picture;
            picture.setType(static_cast<FLAC::Picture::Type>(attached->type()));
            picture.setMimeType(attached->mimeType());
            picture.setDescription(attached->description());
            picture.setData(attached->picture());
            tags->pictures.push_back(picture.render());
        }
    }
    tags->id3 = tag.isEmpty() ? ByteVector() : bytes;
}

void take_file(wfx_tags *tags, File *file)
{
    if (auto *mpeg = dynamic_cast<MPEG::File *>(file)) {
        if (mpeg->hasID3v1Tag())
            take_properties(tags, mpeg->ID3v1Tag()->properties());
        if (mpeg->hasAPETag())
            take_properties(tags, mpeg->APETag()->properties());
        if (mpeg->hasID3v2Tag()) {
            file->seek(file->find("ID3"));
            take_id3(tags, file->readBlock(mpeg->ID3v2Tag()->header()->completeTagSize()));
        }
        return;
    }
    take_properties(tags, file->properties(), "COV");
    auto *flac = dynamic_cast<FLAC::File *>(file);
    auto *comment = dynamic_cast<Ogg::XiphComment *>(file->tag());
    if (flac || comment)
        for (const FLAC::Picture *picture : flac ? flac->pictureList() : comment->pictureList())
            tags->pictures.push_back(picture->render());
}

/* TagLib shows the keys only of a whole tag. */
PropertyMap properties_of(ID3v2::Frame *frame)
{
    ID3v2::Tag alone;
    alone.addFrame(frame);
    const PropertyMap found = alone.properties();
    alone.removeFrame(frame, false);
    return found;
}

/* Setting all the properties would rewrite frames that have more to them, such as a language. */
bool update_frames(ID3v2::Tag &tag, PropertyMap wanted)
{
    const PropertyMap had = tag.properties();
    PropertyMap kept;
    for (const auto &property : had)
        if (wanted.contains(property.first) && wanted[property.first] == property.second)
            kept.replace(property.first, property.second);
    bool changed = false;
    for (ID3v2::Frame *frame : ID3v2::FrameList(tag.frameList())) {
        const PropertyMap own = properties_of(frame);
        if (!own.isEmpty() && !kept.contains(own.begin()->first)) {
            tag.removeFrame(frame);
            changed = true;
        }
    }
    wanted.erase(kept);
    if (wanted.contains("COMMENT")) /* a frame holds only one */
        wanted.replace("COMMENT", wanted["COMMENT"].toString("\n"));
    ID3v2::Tag added;
    added.setProperties(wanted);
    for (ID3v2::Frame *frame : ID3v2::FrameList(added.frameList())) {
        added.removeFrame(frame, false);
        tag.addFrame(frame);
    }
    return changed || !wanted.isEmpty();
}

ByteVector render_in_own_version(const ID3v2::Tag &tag)
{
    return tag.render(tag.header()->majorVersion() < 4 ? ID3v2::v3 : ID3v2::v4);
}

/* The input's own tag is kept byte for byte, if nothing in it has to change. */
ByteVector make_id3(const wfx_tags *tags)
{
    id3_tag tag(tags->id3);
    if (!update_frames(tag, tags->properties) && !tags->id3.isEmpty())
        return tags->id3;
    for (size_t i = tag.frameList("APIC").size(); i < tags->pictures.size(); i++) {
        const FLAC::Picture picture(tags->pictures[i]);
        auto *frame = new ID3v2::AttachedPictureFrame;
        frame->setTextEncoding(String::UTF8);
        frame->setType(static_cast<ID3v2::AttachedPictureFrame::Type>(picture.type()));
        frame->setMimeType(picture.mimeType());
        frame->setDescription(picture.description());
        frame->setPicture(picture.data());
        tag.addFrame(frame);
    }
    return render_in_own_version(tag);
}

ByteVector bytes_of(const void *bytes, size_t count)
{
    return ByteVector(static_cast<const char *>(bytes), static_cast<unsigned>(count));
}

wfx_tags *create()
{
    return new (std::nothrow) wfx_tags;
}

void destroy(wfx_tags *tags)
{
    delete tags;
}

wfx_tags_summary summarize(wfx_tags *tags)
{
    return {tags->properties.size(), tags->pictures.size(), tags->others.size(),
            !tags->id3.isEmpty(), tags->error};
}

void read_file(wfx_tags *tags, int fd, bool mpeg)
{
    locked_and_caught(tags, [&] {
        descriptor_stream stream(fd, mpeg ? "a.mp3" : "");
        const FileRef file(&stream, false);
        if (!file.isNull())
            take_file(tags, file.file());
        tags->error = stream.failure();
    });
}

void read_id3(wfx_tags *tags, const void *bytes, size_t count)
{
    locked_and_caught(tags, [&] { take_id3(tags, bytes_of(bytes, count)); });
}

bool add(wfx_tags *tags, const char *key, const char *text, size_t bytes)
{
    bool decoded = false;
    locked_and_caught(tags, [&] {
        const String name(key, String::UTF8), value(bytes_of(text, bytes), String::UTF8);
        decoded = !value.isEmpty();
        /* ID3 is certain to hold Unicode, so its values take precedence. */
        if (!tags->id3.isEmpty() && tags->properties.contains(name))
            decoded = true;
        else if (decoded)
            tags->properties.insert(name, value);
    });
    return decoded;
}

void add_cover(wfx_tags *tags, const char *mime_type, const void *bytes, size_t count)
{
    locked_and_caught(tags, [&] {
        FLAC::Picture picture;
        picture.setType(FLAC::Picture::FrontCover);
        picture.setMimeType(mime_type);
        picture.setData(bytes_of(bytes, count));
        tags->pictures.push_back(picture.render());
    });
}

void set(wfx_tags *tags, const char *key, const char *text)
{
    locked_and_caught(tags, [&] {
        if (*text)
            tags->properties.replace(key, String(text, String::UTF8));
        else
            tags->properties.erase(key);
    });
}

/* Returns whether any of it is left. */
bool trim_chapter(ID3v2::ChapterFrame &chapter, double first_ms, double end_ms)
{
    const double start = chapter.startTime(), end = chapter.endTime();
    if (start >= end_ms || (start < first_ms && end <= first_ms))
        return false;
    const auto moved = [&](double ms) {
        return static_cast<unsigned>(std::round(std::clamp(ms, first_ms, end_ms) - first_ms));
    };
    chapter.setStartTime(moved(start));
    chapter.setEndTime(moved(end));
    chapter.setStartOffset(~0U); /* which says that it has no offset in bytes */
    chapter.setEndOffset(~0U);
    return true;
}

void remove_chapter(ID3v2::Tag &tag, ID3v2::ChapterFrame *chapter)
{
    for (ID3v2::Frame *frame : tag.frameList("CTOC")) {
        auto *contents = dynamic_cast<ID3v2::TableOfContentsFrame *>(frame);
        if (contents && contents->childElements().contains(chapter->elementID()))
            contents->removeChildElement(chapter->elementID());
    }
    tag.removeFrame(chapter);
}

bool trim_id3(wfx_tags *tags, double first_ms, double end_ms)
{
    bool lost = false;
    locked_and_caught(tags, [&] {
        id3_tag tag(tags->id3);
        const ID3v2::FrameList chapters = tag.frameList("CHAP");
        for (ID3v2::Frame *frame : chapters) {
            auto *chapter = dynamic_cast<ID3v2::ChapterFrame *>(frame);
            if (chapter && !trim_chapter(*chapter, first_ms, end_ms))
                remove_chapter(tag, chapter);
        }
        for (const char *id : {"SYLT", "ETCO", "SYTC"}) {
            lost = lost || !tag.frameList(id).isEmpty();
            tag.removeFrames(id);
        }
        if (lost || !chapters.isEmpty())
            tags->id3 = render_in_own_version(tag);
    });
    return lost;
}

void filter(wfx_tags *tags, bool (*keep)(void *context, wfx_tag tag), void *context)
{
    locked_and_caught(tags, [&] {
        for (const auto &property : PropertyMap(tags->properties)) {
            const std::string key = property.first.to8Bit(true);
            for (const String &value : property.second)
                if (!keep(context, {key.c_str(), value.to8Bit(true).c_str()}))
                    tags->properties.erase(property.first);
        }
        for (const String &other : tags->others)
            keep(context, {other.to8Bit(true).c_str(), nullptr});
    });
}

bool drop_pictures(wfx_tags *tags, size_t from_bytes)
{
    auto &all = tags->pictures;
    const auto end = std::remove_if(all.begin(), all.end(), [&](const ByteVector &picture) {
        return picture.size() >= from_bytes;
    });
    const bool any = end != all.end();
    all.erase(end, all.end());
    return any;
}

void *render_id3(wfx_tags *tags, size_t *bytes)
{
    void *copy = nullptr;
    locked_and_caught(tags, [&] {
        const ByteVector tag = make_id3(tags);
        *bytes = tag.size();
        copy = malloc(*bytes);
        if (!copy)
            throw std::bad_alloc();
        memcpy(copy, tag.data(), *bytes);
    });
    return copy;
}

int write_comments(wfx_tags *tags, int fd)
{
    return locked_and_caught(tags, [&] {
        descriptor_stream stream(fd);
        FileRef file(&stream, false);
        auto *flac = dynamic_cast<FLAC::File *>(file.file());
        auto *comment = flac            ? flac->xiphComment(true)
                        : file.isNull() ? nullptr
                                        : dynamic_cast<Ogg::XiphComment *>(file.tag());
        if (comment) {
            comment->setProperties(tags->properties);
            for (const ByteVector &picture : tags->pictures)
                if (flac)
                    flac->addPicture(new FLAC::Picture(picture));
                else
                    comment->addPicture(new FLAC::Picture(picture));
        }
        const bool saved = comment && file.save();
        tags->error = stream.failure() ? stream.failure() : saved ? 0 : EIO;
    });
}

int prepend_id3(wfx_tags *tags, int fd)
{
    return locked_and_caught(tags, [&] {
        descriptor_stream stream(fd);
        stream.insert(make_id3(tags), 0, 0);
        tags->error = stream.failure();
    });
}

} // namespace

extern "C" const wfx_taglib wfx_taglib_functions = {
    create,   destroy, summarize,     read_file,  read_id3,       add,        add_cover, set,
    trim_id3, filter,  drop_pictures, render_id3, write_comments, prepend_id3};
