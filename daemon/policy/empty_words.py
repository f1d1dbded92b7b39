"""The words in folders' names that say nothing of the pictures. Each row is a regular expression.

A word that is missing here only keeps a file, so add none that could name an event or a place.
"""

import re


def _any(*rows: str) -> re.Pattern[str]:
    return re.compile("|".join(rows))


# A whole name, at which the search for a label ends.
TOP_FOLDER = _any(
    "(?:my |eigene |meine |mes |mis |mijn |minhas |meus |мои )?(?:pictures|bilder|images|imágenes"
    "|imagens|immagini|afbeeldingen|obrazy|изображения|рисунки|documents|dokumente|documentos"
    "|documenti|documenten|dokumenty|документы)|eigene dateien"
)
HOMES = _any("homes?|(?i:users|documents and settings|dokumente und einstellungen)")

# The name of a computer or a disk. A date beside it is that of a backup.
COMPUTER = _any(
    "laptops?|notebook|netbook|macbook|imac|mac|macintosh|pc|computer|desktop|rechner|ordinateur",
    "ordi|portable|portátil|portatile|ordenador|computador|dator|komputer|ноутбук|ноут|компьютер",
    "комп|thinkpad|inspiron|dell|lenovo|asus|acer|hp|vaio|toshiba|windows|xp|nas|server|synology",
    "qnap|diskstation|hdd?|ssd|usb|harddrive|harddisk|festplatte|schijf|hårddisk|dysk|диск|флешка",
    "pendrive|flashdrive|thumbdrive|seagate|wd|sandisk|kingston|lacie|lexar|transcend|maxtor",
    "verbatim|intenso|cruzer|datorn|ноутбука|компьютера|флешки|chiavetta|외장하드|노트북|컴퓨터",
)
CAMERA = _any(
    "i?phones?|ipad|ipod|android|galaxy|pixel|samsung|huawei|xiaomi|redmi|nokia|htc|lg|oneplus",
    "motorola|xperia|blackberry|nexus|smartphone|cellphone|handy|mobile?|mobilen|tablet|téléphone",
    "telefoon|telefono?|teléfono|telefonu|móvil|celular|cellulare|telemóvel|gsm|телефона?|cameras?",
    "kamera|kameran|cámara|câmera|fotocamera|aparat|камера|фотоаппарат|camcorder|digicam|canon",
    "nikon|sony|fuji|fujifilm|olympus|pentax|panasonic|lumix|kodak|casio|gopro|dji|sd|sdcard",
    "microsd|speicherkarte|폰|핸드폰|휴대폰|카메라",
)
# Those of them that also name a person, a place or a thing, as in `Mount Fuji`.
NAMESAKE = _any(
    "mac|macintosh|dell|acer|hp|windows|nas|kingston|lacie|seagate|hd|galaxy|pixel|nokia",
    "blackberry|nexus|camera|canon|fuji|olympus|kodak",
)
# These say nothing only beside the name of a device.
MODEL = _any(
    "pro|max|mini|air|plus|ultra|lite|note|se|xs|xr|eos|ixus|powershot|coolpix|cybershot|dsc|hero",
    "rebel|mark|ii|iii|iv|elements|passport|expansion|slim|book|gb|tb|mb|work|black|blue|red",
    "silver|white|dead|broken",
)
BACKUP = _any(
    "backups?|bak|bkp|bkup|(?:daten|foto|bilder)?sicherung(?:en)?|sauvegardes?|respaldos?",
    "seguridad|segurança|reservekopie|säkerhetskopia|zapasowa|бэкап|бекап|резервная|백업본?",
    "takeout|recovery|recovered",
)
GENERAL = _any(
    BACKUP.pattern,
    # Pictures and files
    "photos?|photographs?|fotos?|photo's|pictures?|pics?|pix|images?|imgs?|videos?|vidéos?|vídeos?",
    "vids?|movies?|clips?|media|multimedia|files?|data|stuff|things|folders?|library|libraries",
    "archives?|collections?|gallery|albums?|originals?|masters|raws?|jpe?gs?|heic|png|tiff?|gifs?",
    "bild|bilder|foton|ordner|dateien|daten|archiv|alben|dossiers?|fichiers|imágenes|imagenes",
    "carpeta|archivos?|álbum|álbumes|immagini|cartella|archivio|afbeeldingen|plaatjes|map|archief",
    "imagens|arquivos?|mapp|filer|zdjęcia|zdjecia|fotki|obrazy|pliki|filmy|фото|фотки|фотографии",
    "картинки|изображения|снимки|видео|папка|файлы|архив|documents?|docs|사진|폴더|동영상|이미지",
    # What was done with them
    "edits?|edited|exports?|exported|imports?|imported|uploads?|uploaded|scans?|scanned|resized",
    "screenshots?|screen|shots|copy|copies|copied|duplicates?|dupes?|mirror|sync|synced|shared?",
    "public|private|inbox|incoming|sent|received|saved|sort|sorted|unsorted|organi[sz]e|dump",
    "transfer|converted|processed|final|done|todo|previews?|output|restored?",
    "found|kopie|kopien|sortieren|sortiert|unsortiert|bearbeitet|copie|trier|copia|ordenar|cópia",
    "organizar|ordinare|sistemare|uitzoeken|sorteren|sortera|osorterat|kopia|копия|разобрать",
    "keep|delete|not|needs?|rename|renaming|batch|else|everything|email|clasificar|posortowania",
    # Backups, and programs that pictures pass through
    "back|up|full|before|reinstall|format|upgrade|downloads?|whats|app|whatsapp|telegram|viber",
    "wechat|signal|(?:migrated)?(?:photos?|ap)library",
    "snapchat|messenger|facebook|instagram|animated|stickers|recup|dir|dcim|google|icloud|dropbox",
    "onedrive|nextcloud|picasa(?:originals)?|lightroom|iphoto|stream|te?mp|cache",
    "다운로드|카카오톡|받은|파일|정리|필요",
    # Where they lie
    "users?|home|volumes?|mnt|local|external|externe|extern|externo|internal|storage|hard|flash",
    "dis[ck]o?|disque|dur|duro|drive|card|carte|karte|stick|memory|roll|dvd|cd|part|vol|lokaler",
    "cartão|memória|memoria|tarjeta|scheda",
    # Words that fit anything
    "misc|miscellaneous|various|others?|random|all|my|our|more|new|old|older|recent|untitled",
    "unknown|unnamed|no|name|sonstiges|diverses?|divers|verschiedenes|alle|meine|neue?r?|alte?[rs]?",
    "nouveau|nouvelle|anciens?|anciennes?|vieux|vieilles?|mes|autres|vrac|varios|varias|mis|otros",
    "otras|nuev[ao]s?|viej[ao]s?|antigu[ao]s?|varie|nuov[aeo]|vecchi[aeo]?|nieuwe?|oude?|overige?",
    "mijn|antig[ao]s?|minhas|outros|divers[ao]s|ny|gamla|gammal|övrigt|nowy|star[ey]|różne|inne",
    "новая|стар(?:ое|ые|ый)|разное|мои|새|기타",
    "from|of|to|the|and|for|on|in|von|vom|zu|und|de|du|des|del|da|do|dal|di|sin|van|uit|te|från",
    "att|ze|из|со|на|para|noch|nog|mina|moje|nova|blandat|rozne",
    # Dates
    "gmt|utc",
    "year|month|day|week|st|nd|rd|th|jan(?:uary?|uari|vier|eiro)?|feb(?:ruary?|ruari|rero|braio)?",
    "février|fevereiro|mar(?:ch|s|zo|ço)?|märz|maart|apr(?:il|ile)?|a[bv]ril|ma[yi]o?|mei|maj",
    "maggio|jun[ei]?|juin|junio|junho|giugno|jul[yi]?|juillet|julio|julho|luglio|enero|gennaio",
    "aug(?:ust|ustus|usti)?|août|agosto|sep(?:t|tember|tembre|tiembre)?|settembre|setembro",
    "o[ck]t(?:ober|obre|ubre)?|ottobre|outubro|nov(?:ember|embre|iembre|embro)?|de[cz](?:ember)?",
    "décembre|diciembre|dicembre|dezembro|январь|февраль|март|апрель|май|июнь|июль|август",
    "сентябрь|октябрь|ноябрь|декабрь|год|styczeń|luty|marzec|kwiecień|czerwiec|lipiec|sierpień",
    "wrzesień|październik|listopad|grudzień",
)
# The same, for scripts that leave no spaces. They are cut out of a name.
GENERAL_PART = _any(
    "新しいフォルダー?|フォルダー?|写真|画像|動画|マイ ?ピクチャ|ピクチャ",
    "カメラロール|スクリーンショット",
    "バックアップ|ダウンロード|デスクトップ|未整理|その他|のコピー|スマホ|デジカメ|パソコン",
    "新建文件夹|文件夹|我的|照片|图片|圖片|相片|相册|视频|截图|截屏|屏幕|备份|備份|下载|下載|微信",
    "古い|隨身碟|移动硬盘|[平令昭][成和](?=\\d)|手机|相机|电脑|硬盘|未分类|待整理|其他|副本",
    "(?<=\\d)[年月日년월일]",
)
