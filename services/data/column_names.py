"""The words in a column's name, as hints at what it holds."""

import re

# Chinese is written without spaces, so its terms are looked for anywhere in a name. Each stands
# for the English words that the hints are written in. Longer terms win over shorter ones.
_CHINESE = {
    "id": "编号 編號 流水号 序号 单号 證號 证号 证件号 卡号 账号 帐号 帳號 "
    "合同号 客户号 借据号 申请号 标识",
    "no": "号码 號碼 号 號",
    "code": "代码 代碼 编码 編碼 代号",
    "type": "类型 類型 类别 類別 种类",
    "postcode": "邮政编码 邮编 郵遞區號",
    "phone": "手机 电话 電話",
    "region": "省份 地区 地區 区域 城市",
    "branch": "分行 支行 网点 机构",
    "occupation": "职业 職業 行业 行業",
    "channel": "渠道",
    "purpose": "用途",
    "date": "日期",
    "birth date": "出生日期 出生年月 生日",
    "birth": "出生",
    "age": "年龄 年齡 岁数",
    "account": "账户 帐户 帳戶",
    "loan": "贷款 貸款 借款",
    "applicant": "借款人 贷款人 申请人",
    "vehicle": "车辆 車輛",
    "property": "房屋 房产",
    "amount": "金额 金額 额度 額度",
    "income": "收入 工资 薪资",
    "balance": "余额 餘額",
    "count": "次数 次數 笔数 筆數 个数 数量",
    "collection calls": "催收",
    "write off": "核销 核銷 坏账 壞帳",
    "recoveries": "回收 追回 清收",
    "total repaid": "已还 已還 实还 累计还款",
    "last payment": "最后还款 最近还款 上次还款",
    "outstanding principal": "剩余本金 未还本金 待还本金",
    "late fee": "滞纳金 罚息 罰息",
    "net loss": "损失 損失",
    "deferral": "展期 延期还款 重组",
    "settlement": "结清 結清",
    "current days": "当前逾期天数",
    "funded": "放款 实放",
}
_ENGLISH = {term: words for words, terms in _CHINESE.items() for term in terms.split()}
_TERMS = re.compile("|".join(sorted(_ENGLISH, key=len, reverse=True)))
QUANTITY_WORDS = frozenset(
    {"amount", "amnt", "amt", "balance", "bal", "income", "inc", "limit", "salary", "age", "of"}
    | {"count", "cnt", "price", "value", "score", "rate", "days", "months", "years", "total", "sum"}
)


def name_words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower())


def english_words(name: str) -> list[str]:
    """The name's words, with Chinese terms as English ones, and digits apart from letters."""
    translated = _TERMS.sub(lambda term: f" {_ENGLISH[term[0]]} ", name)
    return [word for part in name_words(translated) for word in re.findall(r"[a-zß-ÿ]+|\D+", part)]
